//! The Wilcoxon–Mann–Whitney statistic U: of all pairs from two samples, the number in which
//! the first sample's value is the greater.

use statrs::distribution::{ContinuousCDF, Normal};

/// Beyond this many pairs, U is as good as normal, and counting its cases takes long.
const MOST_EXACT_PAIRS: usize = 2_500;

/// The distribution of U if the two samples come from one source.
pub enum Null {
    /// The chance of each value or less.
    Exact(Vec<f64>),
    Normal {
        mean: f64,
        deviation: f64,
    },
}

impl Null {
    /// From the sizes of the two samples.
    pub fn new(one: usize, other: usize) -> Self {
        let pairs = one * other;
        if pairs > MOST_EXACT_PAIRS {
            let variance = pairs as f64 * (one + other + 1) as f64 / 12.0;
            return Self::Normal { mean: pairs as f64 / 2.0, deviation: variance.sqrt() };
        }
        // The generating function is a Gaussian binomial coefficient. Only its lower half is
        // computed, where the subtractions lose no precision that matters.
        let mut chances = vec![0.0; pairs / 2 + 1];
        chances[0] = 1.0;
        for step in 1..=one.min(other) {
            let span = one.max(other) + step;
            (step..chances.len()).for_each(|at| chances[at] += chances[at - step]);
            (span..chances.len()).rev().for_each(|at| chances[at] -= chances[at - span]);
            chances.iter_mut().for_each(|chance| *chance *= step as f64 / span as f64);
        }
        let cumulative = (0..=pairs).scan(0.0, |sum, value| {
            *sum += chances[value.min(pairs - value)];
            Some(f64::min(*sum, 1.0))
        });
        Self::Exact(cumulative.collect())
    }

    pub fn at_most(&self, value: usize) -> f64 {
        match self {
            Self::Exact(cumulative) => cumulative[value],
            Self::Normal { mean, deviation } => {
                Normal::standard().cdf((value as f64 + 0.5 - mean) / deviation)
            }
        }
    }
}

/// Of all pairs from two sorted samples, those for which `is_below` holds. It must turn false
/// as the first value grows, and true as the second does.
pub fn count_pairs(one: &[f64], other: &[f64], is_below: impl Fn(f64, f64) -> bool) -> usize {
    let mut below = 0;
    let count = |&value: &f64| {
        below += one[below..].iter().take_while(|&&own| is_below(own, value)).count();
        below
    };
    other.iter().map(count).sum()
}

/// The first number in `0..=most` at which `holds` has turned true, as it has at `most`.
pub fn first_where(most: u64, holds: impl Fn(u64) -> bool) -> u64 {
    let (mut low, mut high) = (0, most);
    while low < high {
        let middle = low.midpoint(high);
        if holds(middle) { high = middle } else { low = middle + 1 }
    }
    low
}
