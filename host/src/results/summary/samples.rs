//! The measurements of one configuration, as they are read.

use std::collections::{BTreeMap, BTreeSet};

use metewand_protocol::{EvaluationVerdict, json::Object};

use super::curve::Traces;
use crate::record::{Attempt, Context, Failure, Fault, Series, Status, StopReason, as_float};
use crate::results::{Counts, score};

/// How much is kept of each attempt.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Depth {
    Ranking,
    #[default]
    Resources,
    Everything,
}

#[derive(Default)]
pub struct Samples {
    pub implementation: String,
    pub parameters: Object,
    pub threads: usize,
    pub counts: Counts,
    pub not_reached: u64,
    pub fell_short: u64,
    pub diverged: u64,
    pub failures: BTreeSet<Failure>,
    pub has_met_a_target: bool,
    pub stop_reasons: BTreeMap<StopReason, u64>,
    /// By the seed's index, in rising order.
    pub seeds: Vec<Seed>,
    pub traces: Traces,
}

/// The repetitions of one seed.
#[derive(Default)]
pub struct Seed {
    pub index: u32,
    /// Infinite for an unsolved attempt.
    pub times: Vec<f64>,
    /// What the `ok` attempts that fell short spent.
    pub vain_times: Vec<f64>,
    pub prepare_times: Vec<f64>,
    pub cpu_times: Vec<f64>,
    pub peak_memories: Vec<f64>,
    pub metric: Vec<f64>,
    pub metrics: BTreeMap<String, Vec<f64>>,
}

impl Samples {
    pub fn new(series: &Series) -> Self {
        Self {
            implementation: series.context.implementation.clone(),
            parameters: series.implementation_parameters.clone(),
            threads: series.context.threads,
            ..Self::default()
        }
    }

    pub fn add(&mut self, context: &Context, attempt: &Attempt, depth: Depth) {
        let (status, ranking) = (attempt.outcome.status(), context.ranking.as_ref());
        self.counts.add(status);
        if status == Status::NotApplicable {
            return;
        }
        self.failures.extend(attempt.outcome.fault().map(Fault::failure));
        if let Some(reason) = attempt.stop_reason {
            *self.stop_reasons.entry(reason).or_default() += 1;
        }
        if depth == Depth::Everything {
            self.traces.add(context.seed_index, attempt, ranking);
        }
        let last = attempt.points.last().map(|point| point.quality(ranking));
        let has_diverged = last.is_some_and(|last| last.has_diverged());
        self.diverged += u64::from(has_diverged);
        let decisive = score::decisive(&attempt.points, |point| point.quality(ranking));
        let Some((point, last)) = decisive.zip(last).filter(|_| status == Status::Ok) else {
            return self.seed(context.seed_index).times.push(f64::INFINITY);
        };
        let is_solved = last.has_reached() != Some(false);
        self.not_reached += u64::from(!is_solved);
        self.fell_short += u64::from(!is_solved && !has_diverged);
        self.has_met_a_target |= last.verdict != EvaluationVerdict::NotRequired && !has_diverged;

        let (seed, time) = (self.seed(context.seed_index), point.time.0 as f64);
        seed.times.push(if is_solved { time } else { f64::INFINITY });
        seed.vain_times.extend((!is_solved).then_some(time));
        seed.prepare_times.extend(attempt.prepare_time.map(|time| time.0 as f64));
        seed.metric.extend(score::metric(last));
        if depth >= Depth::Resources {
            seed.cpu_times.extend(point.cpu_time.map(|time| time.0 as f64));
            seed.peak_memories.extend(point.peak_memory.map(|bytes| bytes as f64));
        }
        if depth == Depth::Everything {
            for (name, value) in numbers(last) {
                seed.metrics.entry(name.clone()).or_default().push(value);
            }
        }
    }

    fn seed(&mut self, index: u32) -> &mut Seed {
        let found = self.seeds.binary_search_by_key(&index, |seed| seed.index);
        if let Err(position) = found {
            self.seeds.reserve_exact(self.seeds.is_empty().into());
            self.seeds.insert(position, Seed { index, ..Seed::default() });
        }
        let (Ok(position) | Err(position)) = found;
        &mut self.seeds[position]
    }
}

/// Each metric that has a place in an order.
pub fn numbers(quality: crate::record::Quality<'_>) -> impl Iterator<Item = (&String, f64)> {
    quality.metrics.iter().filter_map(move |(name, value)| {
        let is_ranking = quality.ranking.is_some_and(|ranking| ranking.metric == *name);
        let value = if is_ranking { score::metric(quality) } else { as_float(value) };
        Some((name, value.filter(|value| !value.is_nan())?))
    })
}
