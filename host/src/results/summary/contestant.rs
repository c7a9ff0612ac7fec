//! How one configuration fared.

use std::collections::{BTreeMap, BTreeSet};

use metewand_protocol::json::Object;
use serde::Serialize;

use super::curve::CurvePoint;
use super::samples::{Depth, Samples, Seed};
use crate::record::{Failure, Label, StopReason};
use crate::results::Counts;
use crate::results::statistics::{Contrast, Estimate, Interval, Pair, median, quantile, sort};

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
    /// An unsolved attempt counts as infinite. None if none was solved.
    pub time_ns: Option<Estimate>,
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
    /// The times of the solved attempts in rising order, or evenly spaced quantiles of many.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub times_ns: Vec<f64>,
    /// A single point for a one-shot implementation.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub curve: Vec<CurvePoint>,
    #[serde(skip)]
    pub(super) seeds: Vec<Seed>,
}

impl Contestant {
    pub(super) fn new(samples: Samples, depth: Depth) -> Self {
        let mut seeds = samples.seeds;
        let mut cost = |of: fn(&mut Seed) -> &mut Vec<f64>| {
            Estimate::of_cost(seeds.iter_mut().map(|seed| sort(of(seed))))
        };
        let solved = samples.counts.ok - samples.not_reached;
        let time_ns = cost(|seed| &mut seed.times).filter(|_| solved > 0);
        let prepare_time_ns = cost(|seed| &mut seed.prepare_times);
        let has_resources = |_: &Estimate| depth >= Depth::Resources;
        let cpu_time_ns = cost(|seed| &mut seed.cpu_times).filter(has_resources);
        let peak_memory_bytes = cost(|seed| &mut seed.peak_memories).filter(has_resources);
        let result_time_ns = match solved == samples.counts.ranked() {
            true => time_ns,
            false => cost(|seed| {
                seed.vain_times.extend(seed.times.iter().filter(|time| time.is_finite()));
                &mut seed.vain_times
            }),
        };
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
            time_ns,
            result_time_ns,
            prepare_time_ns,
            cpu_time_ns,
            peak_memory_bytes,
            metric: Estimate::of_metric(seeds.iter_mut().map(|seed| sort(&mut seed.metric))),
            ratio: None,
            ratio_interval: None,
            metric_difference: None,
            on_pareto_front: false,
            stop_reasons: samples.stop_reasons,
            metrics: every_metric(&mut seeds),
            times_ns: if depth == Depth::Everything { distribution(&seeds) } else { Vec::new() },
            curve: samples.traces.finish(),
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

    pub(super) fn time_over(&self, other: &Self) -> Option<Contrast> {
        Contrast::ratio(&self.paired(other, |seed| &seed.times))
    }

    /// The same on only the seeds that it mostly solved, which can but flatter it.
    pub(super) fn time_where_solved_over(&self, other: &Self) -> Option<Contrast> {
        let mut seeds = self.paired(other, |seed| &seed.times);
        seeds.retain(|(own, _)| median(own).is_finite());
        Contrast::ratio(&seeds)
    }

    pub(super) fn metric_less(&self, other: &Self) -> Option<Contrast> {
        Contrast::difference(&self.paired(other, |seed| &seed.metric))
    }

    fn paired<'a>(&'a self, other: &'a Self, of: fn(&Seed) -> &[f64]) -> Vec<Pair<'a>> {
        let pair = |seed: &'a Seed| {
            let position = other.seeds.binary_search_by_key(&seed.index, |seed| seed.index).ok()?;
            Some((of(seed), of(&other.seeds[position])))
        };
        let is_whole = |(one, other): &Pair| !one.is_empty() && !other.is_empty();
        self.seeds.iter().filter_map(pair).filter(is_whole).collect()
    }
}

fn every_metric(seeds: &mut [Seed]) -> BTreeMap<String, Estimate> {
    let names: BTreeSet<_> = seeds.iter().flat_map(|seed| seed.metrics.keys()).cloned().collect();
    let estimate = |name: String| {
        let values = seeds.iter_mut().filter_map(|seed| Some(sort(seed.metrics.get_mut(&name)?)));
        Estimate::of_metric(values).map(|estimate| (name, estimate))
    };
    names.into_iter().filter_map(estimate).collect()
}

fn distribution(seeds: &[Seed]) -> Vec<f64> {
    let mut times: Vec<_> = seeds
        .iter()
        .flat_map(|seed| &seed.times)
        .copied()
        .filter(|time| time.is_finite())
        .collect();
    if sort(&mut times).len() <= MOST_TIMES {
        return times;
    }
    (0..MOST_TIMES)
        .map(|at| quantile(&times, at as f64 / (MOST_TIMES - 1) as f64).round())
        .collect()
}
