//! One-sided tests, and Holm's correction for making many of them.

use serde::Serialize;

use super::ranks::{Null, count_pairs};
use super::{Pair, VERDICT_CONFIDENCE, sort};

/// The chance of any false finding in a family of tests.
const ALPHA: f64 = 1.0 - VERDICT_CONFIDENCE;

/// The p-values for the first side being greater, which is worse, and for its being less.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Test {
    pub worse: f64,
    pub better: f64,
}

impl Test {
    /// The rank-sum test. Ties count against either finding.
    pub(super) fn by_ranks((one, other): Pair) -> Self {
        let null = Null::new(one.len(), other.len());
        Self {
            worse: null.at_most(count_pairs(one, other, |a, b| a <= b)),
            better: null.at_most(count_pairs(other, one, |a, b| a <= b)),
        }
    }

    /// For a quantity of which more is better.
    pub fn reversed(self) -> Self {
        Self { worse: self.better, better: self.worse }
    }
}

/// Tests that are judged together.
pub struct Family {
    pub size: usize,
    largest_rejected: Option<f64>,
}

impl Family {
    pub fn new(p_values: impl Iterator<Item = f64>) -> Self {
        let mut p_values: Vec<_> = p_values.collect();
        let size = p_values.len();
        let rejected = sort(&mut p_values)
            .iter()
            .enumerate()
            .take_while(|&(rank, p)| p * (size - rank) as f64 <= ALPHA);
        Self { size, largest_rejected: rejected.last().map(|(_, p)| *p) }
    }

    pub fn rejects(&self, p_value: f64) -> bool {
        Some(p_value) <= self.largest_rejected
    }
}

/// The fewest draws on each side with which one rank-sum test among so many could reject.
pub fn draws_needed(tests: usize) -> usize {
    (1..).take_while(|&n| Null::new(n, n).at_most(0) * tests as f64 > ALPHA).count() + 1
}
