//! The measurements of one configuration, as they are read.

use std::collections::{BTreeMap, BTreeSet};

use metewand_protocol::{EvaluationVerdict, json::Object};

use super::curve::Traces;
use crate::record::{Context, Failure, Fault, Nanos, Series, Status, StopReason, as_float};
use crate::results::draws::{Calls, Source, SourceFields};
use crate::results::{Counts, score};
use crate::store::Stored;

/// How much is kept of each attempt.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Depth {
    Ranking,
    #[default]
    Resources,
    Everything,
}

/// How a configuration's calls were timed, from the finest way to the coarsest.
#[derive(Clone, Copy, Default, Eq, Ord, PartialEq, PartialOrd)]
pub enum Clock {
    Batches,
    SingleCalls,
    #[default]
    RoundTrips,
}

impl Clock {
    /// About the most nanoseconds that it adds to a time.
    pub fn overhead(self) -> f64 {
        match self {
            Self::Batches => 0.0,
            Self::SingleCalls => 10e3,
            Self::RoundTrips => 50e3,
        }
    }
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
    pub left_running: bool,
    /// Whether the user has asked to leave first calls out.
    pub is_warmed_up: bool,
    pub shares_setups: bool,
    pub clock: Clock,
    /// Infinite for an unsolved attempt.
    pub times: Calls,
    /// The times of the `ok` attempts, solved or not. None while they are the same as `times`.
    pub result_times: Option<Calls>,
    pub prepare_times: Calls,
    pub cpu_times: Calls,
    pub peak_memories: Calls,
    /// By the seed's index.
    pub seeds: BTreeMap<u32, Seed>,
    pub traces: Traces,
}

/// The metrics of the `ok` attempts at one seed.
#[derive(Default)]
pub struct Seed {
    pub metric: Vec<f64>,
    pub metrics: BTreeMap<String, Vec<f64>>,
}

impl Samples {
    pub fn new(series: &Series) -> Self {
        Self {
            implementation: series.context.implementation.clone(),
            parameters: series.implementation_parameters.clone(),
            threads: series.context.threads,
            is_warmed_up: series.context.warmup > 0,
            shares_setups: series.context.reuse_setup,
            ..Self::default()
        }
    }

    pub fn add(&mut self, context: &Context, stored: &Stored, depth: Depth) {
        let attempt = &stored.attempt;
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
        let source = Source::from(SourceFields {
            run_id: &stored.run.id,
            run_group: stored.run.group(),
            attempt_id: &stored.id,
            seed_index: context.seed_index,
            process: attempt.process,
            call: attempt.call,
        });
        let last = attempt.points.last().map(|point| point.quality(ranking));
        let has_diverged = last.is_some_and(|last| last.has_diverged());
        self.diverged += u64::from(has_diverged);
        let decisive = score::decisive(&attempt.points, |point| point.quality(ranking));
        let Some((point, last)) = decisive.zip(last).filter(|_| status == Status::Ok) else {
            return self.add_unsolved(source);
        };
        let is_solved = last.has_reached() != Some(false);
        self.not_reached += u64::from(!is_solved);
        self.fell_short += u64::from(!is_solved && !has_diverged);
        self.has_met_a_target |= last.verdict != EvaluationVerdict::NotRequired && !has_diverged;
        self.left_running |= attempt.left_running;
        self.clock = self.clock.min(match attempt.batch_size {
            _ if attempt.is_batched => Clock::Batches,
            Some(_) => Clock::SingleCalls,
            None => Clock::RoundTrips,
        });

        let number = |time: Nanos| time.0 as f64;
        let (time, later) = (number(point.time), point.later.map(|cost| number(cost.time)));
        if is_solved {
            self.times.add(source, time, later)
        } else {
            self.add_unsolved(source)
        }
        self.result_times.iter_mut().for_each(|times| times.add(source, time, later));
        // Further calls leave no figures of preparation or memory, so these have just one kind.
        let of_any_kind = Source { call: None, ..source };
        if let Some(time) = attempt.prepare_time {
            self.prepare_times.add(of_any_kind, number(time), None);
        }
        if let Some(time) = point.cpu_time.filter(|_| depth >= Depth::Resources) {
            let later = point.later.and_then(|cost| cost.cpu_time);
            self.cpu_times.add(source, number(time), later.map(number));
        }
        if let Some(bytes) = point.peak_memory.filter(|_| depth >= Depth::Resources) {
            self.peak_memories.add(of_any_kind, bytes as f64, None);
        }
        let seed = self.seeds.entry(context.seed_index).or_default();
        seed.metric.extend(score::metric(last));
        if depth == Depth::Everything {
            for (name, value) in numbers(last) {
                seed.metrics.entry(name.clone()).or_default().push(value);
            }
        }
    }

    fn add_unsolved(&mut self, source: Source) {
        self.result_times.get_or_insert_with(|| self.times.clone());
        self.times.add(source, f64::INFINITY, None);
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
