//! One-sided tests, and Holm's correction for making many of them.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

use super::ranks::{Null, count_pairs};
use super::{CONFIDENCE, Pair, sort};

/// The p-values for the first side being greater, which is worse, and for its being less.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Test {
    pub worse: f64,
    pub better: f64,
    /// The least p-value that so many draws can give without an assumption.
    #[serde(skip)]
    pub least: f64,
}

impl Test {
    /// The rank-sum test, with ranks taken within each seed. Ties count against either finding.
    pub fn by_ranks(seeds: &[Pair]) -> Self {
        let sizes: Vec<_> = seeds.iter().map(|(one, other)| (one.len(), other.len())).collect();
        let null = Null::new(&sizes);
        let chance = |against: fn(&Pair) -> usize| null.at_most(seeds.iter().map(against).sum());
        Self {
            worse: chance(|(one, other)| count_pairs(one, other, |a, b| a <= b)),
            better: chance(|(one, other)| count_pairs(other, one, |a, b| a <= b)),
            least: null.at_most(0),
        }
    }

    /// Student's test of the differences at each seed.
    pub fn by_differences(differences: &[f64]) -> Self {
        let count = differences.len() as f64;
        let statistic = differences.mean() / (differences.std_dev() / count.sqrt());
        let student = StudentsT::new(0.0, 1.0, count - 1.0).ok().filter(|_| !statistic.is_nan());
        let [worse, better] =
            [-statistic, statistic].map(|at| student.map_or(1.0, |it| it.cdf(at)));
        Self { worse, better, least: 0.5_f64.powf(count) }
    }
}

/// Tests among which the chance of any false finding is at most 5%.
pub struct Family {
    size: usize,
    largest_rejected: Option<f64>,
}

impl Family {
    pub fn new(p_values: impl Iterator<Item = f64>) -> Self {
        let mut p_values: Vec<_> = p_values.collect();
        let size = p_values.len();
        let rejected = sort(&mut p_values)
            .iter()
            .enumerate()
            .take_while(|&(rank, p)| p * (size - rank) as f64 <= 1.0 - CONFIDENCE);
        Self { size, largest_rejected: rejected.last().map(|(_, p)| *p) }
    }

    pub fn rejects(&self, p_value: f64) -> bool {
        Some(p_value) <= self.largest_rejected
    }

    /// Whether it would be rejected as the only one.
    pub fn could_reject(&self, p_value: f64) -> bool {
        p_value * self.size as f64 <= 1.0 - CONFIDENCE
    }

    /// The fewest on each side with which a rank-sum test could reject.
    pub fn repetitions_needed(&self) -> usize {
        (1..).take_while(|&n| !self.could_reject(Null::new(&[(n, n)]).at_most(0))).count() + 1
    }
}
