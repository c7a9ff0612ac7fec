//! How one configuration fared.

use std::collections::{BTreeMap, BTreeSet};

use metewand_protocol::json::Object;
use serde::Serialize;

use super::curve::CurvePoint;
use super::samples::{Clock, Depth, Samples, Seed};
use crate::record::{Failure, Label, StopReason};
use crate::results::Counts;
use crate::results::draws::{Calls, Draws, Kind, Pairing};
use crate::results::statistics::{Contrast, Estimate, Interval, Pair, quantile, sort};

/// More times than these show a distribution no better.
const MOST_TIMES: usize = 50;

#[derive(Serialize)]
pub struct Contestant {
    pub implementation: String,
    pub implementation_parameters: Object,
    pub threads: usize,
    pub counts: Counts,
    /// The `ok` attempts that neither diverged nor fell short of a target.
    pub solved: u64,
    /// The other `ok` attempts.
    pub not_reached: u64,
    /// Those of them that did not diverge.
    #[serde(skip)]
    pub fell_short: u64,
    /// The number of attempts that diverged, `ok` or not.
    pub diverged: u64,
    /// The ways in which its attempts failed.
    pub failures: BTreeSet<Failure>,
    /// The processes that its times come from.
    pub processes: usize,
    /// Of later calls, where there are any. An unsolved attempt counts as infinite. None if none
    /// was solved.
    pub time_ns: Option<Estimate>,
    pub first_call_time_ns: Option<Estimate>,
    pub first_calls_differ: bool,
    /// Whether it is a program that left processes running, whose work is not in its time.
    pub left_running: bool,
    /// The time of the `ok` attempts, solved or not: what `metric` cost.
    pub result_time_ns: Option<Estimate>,
    pub prepare_time_ns: Option<Estimate>,
    pub cpu_time_ns: Option<Estimate>,
    pub peak_memory_bytes: Option<Estimate>,
    /// The ranking metric of the `ok` attempts. A divergent value counts as the worst infinity.
    pub metric: Option<Estimate>,
    /// Its time over the fastest's, among those that solved every attempt.
    pub ratio: Option<f64>,
    pub ratio_interval: Option<Interval>,
    /// Its metric less that of the first in the group, seed by seed.
    pub metric_difference: Option<Contrast>,
    /// No other is as good in both `result_time_ns` and `metric` and better in one.
    pub on_pareto_front: bool,
    /// How many of its curves ended for each reason.
    pub stop_reasons: BTreeMap<StopReason, u64>,
    /// Every numeric metric. This and the rest are only in a detailed summary.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub metrics: BTreeMap<String, Estimate>,
    /// The finite draws behind `time_ns` in rising order, or evenly spaced quantiles of many.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub times_ns: Vec<f64>,
    /// A single point for a one-shot implementation.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub curve: Vec<CurvePoint>,
    #[serde(skip)]
    pub(super) draws: Draws,
    #[serde(skip)]
    pub(super) seeds: BTreeMap<u32, Seed>,
    #[serde(skip)]
    pub(super) is_warmed_up: bool,
    #[serde(skip)]
    pub(super) shares_setups: bool,
    #[serde(skip)]
    pub(super) clock: Clock,
}

impl Contestant {
    pub(super) fn new(samples: Samples, depth: Depth) -> Self {
        let (mut seeds, draws) = (samples.seeds, samples.times.into_draws());
        let estimate = |calls: Calls| calls.into_draws().estimate(Kind::Typical);
        let solved = samples.counts.ok - samples.not_reached;
        let time_ns = draws.estimate(Kind::Typical).filter(|_| solved > 0);
        let has_resources = |_: &Estimate| depth >= Depth::Resources;
        Self {
            implementation: samples.implementation,
            implementation_parameters: samples.parameters,
            threads: samples.threads,
            counts: samples.counts,
            solved,
            not_reached: samples.not_reached,
            fell_short: samples.fell_short,
            diverged: samples.diverged,
            failures: samples.failures,
            processes: draws.processes,
            time_ns,
            first_call_time_ns: draws.estimate(Kind::First).filter(|_| solved > 0),
            first_calls_differ: draws.kinds_differ,
            left_running: samples.left_running,
            result_time_ns: samples.result_times.map_or(time_ns, estimate),
            prepare_time_ns: estimate(samples.prepare_times),
            cpu_time_ns: estimate(samples.cpu_times).filter(has_resources),
            peak_memory_bytes: estimate(samples.peak_memories).filter(has_resources),
            metric: Estimate::of_metric(seeds.values_mut().map(|seed| sort(&mut seed.metric))),
            ratio: None,
            ratio_interval: None,
            metric_difference: None,
            on_pareto_front: false,
            stop_reasons: samples.stop_reasons,
            metrics: every_metric(&mut seeds),
            times_ns: if depth == Depth::Everything { distribution(&draws) } else { Vec::new() },
            curve: samples.traces.finish(draws.kinds_differ),
            is_warmed_up: samples.is_warmed_up,
            shares_setups: samples.shares_setups,
            clock: samples.clock,
            draws,
            seeds,
        }
    }

    pub fn label(&self) -> Label<'_> {
        Label(&self.implementation, &self.implementation_parameters)
    }

    pub fn has_solved_all(&self) -> bool {
        self.solved > 0 && self.solved == self.counts.ranked()
    }

    pub fn median_time(&self) -> f64 {
        self.time_ns.map_or(f64::INFINITY, |time| time.median)
    }

    pub(super) fn times_beside(&self, other: &Self) -> Pairing {
        self.draws.beside(Kind::Typical, &other.draws, Kind::Typical)
    }

    pub(super) fn metric_less(&self, other: &Self) -> Option<Contrast> {
        let pairs = self.seeds.iter().filter_map(|(index, seed)| {
            Some((&seed.metric[..], &other.seeds.get(index)?.metric[..]))
        });
        let is_whole = |(one, other): &Pair| !one.is_empty() && !other.is_empty();
        Contrast::difference(&pairs.filter(is_whole).collect::<Vec<_>>())
    }
}

fn every_metric(seeds: &mut BTreeMap<u32, Seed>) -> BTreeMap<String, Estimate> {
    let names: BTreeSet<_> = seeds.values().flat_map(|seed| seed.metrics.keys()).cloned().collect();
    let estimate = |name: String| {
        let values = seeds.values_mut().filter_map(|seed| Some(sort(seed.metrics.get_mut(&name)?)));
        Estimate::of_metric(values).map(|estimate| (name, estimate))
    };
    names.into_iter().filter_map(estimate).collect()
}

fn distribution(draws: &Draws) -> Vec<f64> {
    let mut times = draws.values(Kind::Typical).concat();
    times.retain(|time| time.is_finite());
    if sort(&mut times).len() <= MOST_TIMES {
        return times;
    }
    (0..MOST_TIMES)
        .map(|at| quantile(&times, at as f64 / (MOST_TIMES - 1) as f64).round())
        .collect()
}
