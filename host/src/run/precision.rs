//! Automatic repetitions: which configurations need a further round. It depends on how wide the
//! intervals are, never on whether they exclude a tie, which would spoil the error rate.

use std::time::Duration;

use crate::record::{Attempt, Outcome, Series};
use crate::results::score;
use crate::results::statistics::{Contrast, Estimate, Interval, median};

/// Times within this factor of each other are close.
const CLOSE: f64 = 1.5;
/// How far an interval may reach to either side, as a part of its value.
const TOLERANCE_IF_CLOSE: f64 = 0.02;
const TOLERANCE_IF_FAR: f64 = 0.1;
/// A few draws often lie close together by chance, which would end the rounds on a false precision.
const LEAST_DRAWS_IF_CLOSE: usize = 10;
const MOST_REPETITIONS: u32 = 1000;

/// The times of one configuration at one seed, each from a process of its own.
pub struct Sample {
    /// In rising order.
    times: Vec<f64>,
    /// One with an unsolved attempt has no ratio that could become precise.
    pub has_ratio: bool,
    /// What its last attempt took in all.
    pub last_elapsed: Duration,
    pub next_repetition: u32,
}

impl Sample {
    pub fn new(next_repetition: u32) -> Self {
        Self { times: Vec::new(), has_ratio: true, last_elapsed: Duration::ZERO, next_repetition }
    }

    pub fn add(&mut self, series: &Series, attempt: &Attempt) {
        let ranking = series.context.ranking.as_ref();
        let solution = score::decisive(&attempt.points, |it| it.quality(ranking)).filter(|it| {
            matches!(attempt.outcome, Outcome::Ok)
                && it.quality(ranking).has_reached() != Some(false)
        });
        let Some(point) = solution.filter(|_| !attempt.left_running) else {
            self.has_ratio = false;
            return;
        };
        let time = point.later.unwrap_or(point.cost()).time.0 as f64;
        self.times.insert(self.times.partition_point(|&it| it < time), time);
        self.last_elapsed = Duration::from_nanos(attempt.elapsed.unwrap_or_default().0);
    }

    /// Its times, if further ones could be of use.
    pub fn open_times(&self) -> Option<Vec<f64>> {
        (self.has_ratio && !self.times.is_empty() && self.next_repetition < MOST_REPETITIONS)
            .then(|| self.times.clone())
    }
}

pub struct Goal {
    /// With fewer draws, no test could be significant among so many configurations.
    pub least_draws: usize,
    /// The ratios at all seeds are averaged, so each needs less precision.
    pub seeds: u32,
}

impl Goal {
    /// The sets of rivals that need a further round. Those with close times get theirs together,
    /// or drift in the machine would come between them.
    pub fn imprecise<T>(&self, mut rivals: Vec<(T, Vec<f64>)>) -> Vec<Vec<T>> {
        rivals.sort_by(|(_, one), (_, other)| median(one).total_cmp(&median(other)));
        let is_alone = rivals.len() == 1;
        let mut sets: Vec<Vec<(T, Vec<f64>)>> = Vec::new();
        for rival in rivals {
            let is_close = |set: &&mut Vec<(T, Vec<f64>)>| {
                set.last().is_some_and(|(_, times)| median(&rival.1) <= CLOSE * median(times))
            };
            match sets.last_mut().filter(is_close) {
                Some(set) => set.push(rival),
                None => sets.push(vec![rival]),
            }
        }
        let is_precise = |set: &[(T, Vec<f64>)]| {
            let own = |times: &[f64]| Estimate::of_cost([times])?.interval;
            let least = self.least_draws.max(if set.len() > 1 {
                LEAST_DRAWS_IF_CLOSE.div_ceil(self.seeds as usize)
            } else {
                0
            });
            set.iter().all(|(_, times)| times.len() >= least)
                && match set {
                    [(_, times)] if is_alone => self.is_narrow(own(times), TOLERANCE_IF_CLOSE),
                    [(_, times)] => self.is_narrow(own(times), TOLERANCE_IF_FAR),
                    _ => set.windows(2).all(|pair| {
                        let ratio = Contrast::ratio(&[(&pair[1].1, &pair[0].1)]);
                        self.is_narrow(ratio.and_then(|it| it.interval), TOLERANCE_IF_CLOSE)
                    }),
                }
        };
        sets.retain(|set| !is_precise(set));
        sets.into_iter().map(|set| set.into_iter().map(|(rival, _)| rival).collect()).collect()
    }

    fn is_narrow(&self, interval: Option<Interval>, tolerance: f64) -> bool {
        let reach = |it: Interval| (it.high / it.low).ln() / 2.0;
        interval.is_some_and(|it| reach(it) <= tolerance * f64::from(self.seeds).sqrt())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn around(time: f64, spread: f64) -> Vec<f64> {
        (-5..=5).map(|step| time * (1.0 + spread * f64::from(step) / 5.0)).collect()
    }

    #[test]
    fn only_rivals_with_wide_intervals_go_on_and_close_ones_together() {
        let goal = Goal { least_draws: 5, seeds: 1 };
        let rivals = vec![
            ("steady", around(100.0, 0.001)),
            ("noisy", around(130.0, 0.1)),
            ("far", around(500.0, 0.06)),
            ("far and wild", around(5000.0, 0.5)),
        ];
        assert_eq!(goal.imprecise(rivals), [vec!["steady", "noisy"], vec!["far and wild"]]);
    }

    #[test]
    fn a_tie_ends_the_rounds_as_soon_as_a_clear_lead_does() {
        let goal = Goal { least_draws: 5, seeds: 1 };
        for (spread, goes_on) in [(0.005, false), (0.08, true)] {
            for time in [100.0, 140.0] {
                let rivals = vec![((), around(100.0, spread)), ((), around(time, spread))];
                assert_eq!(!goal.imprecise(rivals).is_empty(), goes_on);
            }
        }
    }
}
