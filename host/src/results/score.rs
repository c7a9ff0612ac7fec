//! What one attempt counts for, in the summary and in `compare` alike.

use crate::manifest::{Direction, Ranking};
use crate::record::{Cost, Quality};

/// Metrics that agree to this part of their size differ only by rounding.
const SAME: f64 = 1e-9;
/// From here on, every float is a whole number.
const LARGEST_EXACT: f64 = (1_u64 << 53) as f64;

/// The point whose time is an attempt's time. The steps that only confirmed convergence are
/// Metewand's doing, so it is the first of those that agree with the last.
pub fn decisive<'a, P>(points: &'a [P], quality: impl Fn(&'a P) -> Quality<'a>) -> Option<&'a P> {
    let (last, earlier) = points.split_last()?;
    let end = quality(last);
    let is_settled = |point: &&'a P| {
        quality(point).has_settled_on(end) && quality(point).has_reached() == end.has_reached()
    };
    Some(earlier.iter().rev().take_while(is_settled).last().unwrap_or(last))
}

/// The ranking metric, with a divergent value as the worst there is, whatever its sign.
pub fn metric(quality: Quality) -> Option<f64> {
    let value = quality.metric()?;
    Some(if quality.has_diverged() { loss(quality.ranking, 1.0) * f64::INFINITY } else { value })
}

/// A value of the ranking metric, or a change in it, turned so that less is better.
pub fn loss(ranking: Option<&Ranking>, value: f64) -> f64 {
    match ranking.map(|ranking| ranking.direction) {
        Some(Direction::Maximize) => -value,
        _ => value,
    }
}

/// The largest difference between these two metrics that counts as none. Whole numbers, such as
/// counts and costs, have no rounding error.
pub fn slack(one: f64, other: f64) -> f64 {
    let is_whole = |value: f64| value.fract() == 0.0 && value.abs() < LARGEST_EXACT;
    let is_exact = (is_whole(one) && is_whole(other)) || !(one - other).is_finite();
    if is_exact { 0.0 } else { SAME * one.abs().max(other.abs()) }
}

pub fn are_equal(one: f64, other: f64) -> bool {
    one == other || (one - other).abs() <= slack(one, other)
}

/// How many attempts had to wait for a core.
#[derive(Default)]
pub struct Load {
    timed: u64,
    held_up: u64,
}

impl Load {
    pub fn add(&mut self, cost: Cost) {
        self.timed += 1;
        self.held_up += u64::from(cost.was_held_up());
    }

    pub fn is_busy(&self) -> bool {
        self.held_up > self.timed / 10
    }
}
