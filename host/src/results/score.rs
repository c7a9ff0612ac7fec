//! What one attempt counts for, in the summary and in `compare` alike.

use crate::manifest::{Direction, Ranking};
use crate::record::Quality;

/// Metrics that agree to this part of their size are equally good.
const SAME: f64 = 1e-6;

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

/// The largest change in a metric of this size that counts as none.
pub fn slack(value: f64) -> f64 {
    if value.is_finite() { SAME * value.abs() } else { 0.0 }
}
