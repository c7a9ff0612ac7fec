//! Where a curve has its points, and where it ends.

use std::time::Duration;

use super::stride::Stride;
use crate::manifest::Ranking;
use crate::record::{Budget, Context, Nanos, Point, StopReason};

/// Each point lies this part of the way further on, which bounds the error of a time to target.
const GROWTH: u64 = 4;
/// The points span about five times the steps.
const PATIENCE: Patience = Patience { points: 8, steps: 128 };
/// To stop short of a target is to call the problem unsolved, so these span about a hundred times.
const PATIENCE_FOR_A_TARGET: Patience = Patience { points: 22, steps: 1000 };

/// When a flat curve has converged.
struct Patience {
    /// How many must agree.
    points: usize,
    /// Over how many steps the metric must have stood still.
    steps: u64,
}

/// How far a prepared implementation has come.
pub struct Pace {
    budget: Budget,
    pub steps: u64,
    pub time: Duration,
    pub own_time: Option<Nanos>,
    pub cpu_time: Option<Duration>,
    pub waited: Duration,
}

impl Pace {
    pub fn new(budget: Budget) -> Self {
        Self {
            budget,
            steps: 0,
            time: Duration::ZERO,
            own_time: Some(Nanos(0)),
            cpu_time: Some(Duration::ZERO),
            waited: Duration::ZERO,
        }
    }

    pub fn next_stride(&self) -> u64 {
        let time_left = self.budget.time.0.saturating_sub(Nanos::from(self.time).0);
        let affordable =
            (self.steps as f64 * time_left as f64 / self.time.as_nanos() as f64).ceil() as u64;
        (self.steps / GROWTH)
            .min(affordable)
            .min(self.budget.steps.saturating_sub(self.steps))
            .max(1)
    }

    pub fn add(&mut self, stride: &Stride) {
        self.steps += stride.steps;
        self.time += stride.time;
        self.waited += stride.used.waited.unwrap_or_default();
        self.cpu_time = self.cpu_time.zip(stride.used.cpu_time).map(|(sum, more)| sum + more);
        self.own_time = self
            .own_time
            .zip(stride.own_time)
            .map(|(sum, more)| Nanos(sum.0.saturating_add(more.0)));
    }

    pub fn exhausted(&self) -> Option<StopReason> {
        let out_of_time =
            (Nanos::from(self.time) >= self.budget.time).then_some(StopReason::TimeBudget);
        (self.steps >= self.budget.steps).then_some(StopReason::StepBudget).or(out_of_time)
    }
}

/// Why the points so far leave nothing more to learn, if so.
pub fn verdict(points: &[Point], context: &Context) -> Option<StopReason> {
    let ranking = context.ranking.as_ref();
    let last = points.last()?.quality(ranking);
    if last.has_diverged() {
        Some(StopReason::Diverged)
    } else if last.has_reached() == Some(true) {
        Some(StopReason::Target)
    } else {
        (!context.budget.is_chosen && has_converged(points, ranking))
            .then_some(StopReason::Converged)
    }
}

fn has_converged(points: &[Point], ranking: Option<&Ranking>) -> bool {
    let Some(last) = points.last() else { return false };
    let has_target = last.quality(ranking).has_reached().is_some();
    let patience = if has_target { PATIENCE_FOR_A_TARGET } else { PATIENCE };
    let is_settled = |point: &&Point| point.quality(ranking).has_settled_on(last.quality(ranking));
    let flat: Vec<_> = points.iter().rev().take_while(is_settled).collect();
    let steps = |point: &Point| point.control.as_ref()?.as_u64();
    let span = flat.last().and_then(|first| Some(steps(last)? - steps(first)?));
    flat.len() >= patience.points && span >= Some(patience.steps)
}
