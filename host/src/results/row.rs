//! An exported row.

use metewand_protocol::{Digest, EvaluationVerdict, ProblemContractId, json::Object};
use serde::Serialize;
use serde_json::Value;

use crate::manifest::{Direction, Timing};
use crate::record::{Call, Failure, Fault, Nanos, Point, Series, Status, StopReason};
use crate::store::Stored;

#[derive(Serialize)]
pub struct Row<'a> {
    pub attempt_id: &'a str,
    pub run_id: &'a str,
    pub run_group: Option<&'a str>,
    pub dataset: &'a str,
    pub problem: &'a str,
    pub implementation: &'a str,
    pub dataset_parameters: &'a Object,
    pub problem_parameters: &'a Object,
    pub implementation_parameters: &'a Object,
    pub seed: u64,
    pub seed_index: u32,
    pub repetition: u32,
    pub process: Option<u64>,
    pub call: Option<Call>,
    pub point: Option<usize>,
    pub control: Option<&'a Value>,
    pub stop_reason: Option<StopReason>,
    pub dataset_digest: Option<Digest>,
    pub problem_contract_id: &'a ProblemContractId,
    pub machine: &'a str,
    pub timing: Timing,
    pub times_writing: Option<bool>,
    pub status: Status,
    pub failure: Option<Failure>,
    pub reason: Option<&'a str>,
    pub verdict: Option<EvaluationVerdict>,
    pub metric: Option<&'a str>,
    pub direction: Option<Direction>,
    pub target: Option<f64>,
    pub time_ns: Option<Nanos>,
    pub prepare_time_ns: Option<Nanos>,
    pub implementation_time_ns: Option<Nanos>,
    pub cpu_time_ns: Option<Nanos>,
    pub waited_ns: Option<Nanos>,
    pub later_time_ns: Option<Nanos>,
    pub later_cpu_time_ns: Option<Nanos>,
    pub later_waited_ns: Option<Nanos>,
    pub batch_size: Option<u64>,
    pub left_running: bool,
    pub peak_memory_bytes: Option<u64>,
    pub metrics: Option<&'a Object>,
    pub statistics: Option<&'a Object>,
    pub diagnostic_id: Option<&'a str>,
}

impl<'a> Row<'a> {
    /// One row for an attempt. For a curve, one for each point, and one more if it then failed.
    pub fn all(series: &'a Series, stored: &'a Stored) -> impl Iterator<Item = Self> {
        let attempt = &stored.attempt;
        let was_judged = matches!(attempt.outcome.status(), Status::Ok | Status::Invalid);
        let points =
            attempt.points.iter().filter(move |_| was_judged || attempt.is_curve()).map(Some);
        points
            .chain((!was_judged).then_some(None))
            .enumerate()
            .map(|(position, point)| Self::new(series, stored, position, point))
    }

    /// Only an `ok` row has times, so that no average can take in a wrong answer's. An `invalid`
    /// one keeps its metrics, which show what was wrong.
    fn new(
        series: &'a Series,
        stored: &'a Stored,
        position: usize,
        judged: Option<&'a Point>,
    ) -> Self {
        let (context, attempt) = (&*series.context, &stored.attempt);
        let status = judged.map_or(attempt.outcome.status(), |point| {
            if point.verdict == EvaluationVerdict::Invalid { Status::Invalid } else { Status::Ok }
        });
        let timed = judged.filter(|_| status == Status::Ok);
        let later = timed.and_then(|point| point.later);
        Self {
            attempt_id: &stored.id,
            run_id: &stored.run.id,
            run_group: stored.run.group(),
            dataset: &context.dataset,
            problem: &context.problem,
            implementation: &context.implementation,
            dataset_parameters: &context.dataset_parameters,
            problem_parameters: &context.problem_parameters,
            implementation_parameters: &series.implementation_parameters,
            seed: context.seed,
            seed_index: context.seed_index,
            repetition: stored.repetition,
            process: attempt.process,
            call: attempt.call,
            point: attempt.is_curve().then_some(position),
            control: judged.and_then(|point| point.control.as_ref()),
            stop_reason: attempt.stop_reason,
            dataset_digest: context.dataset_digest,
            problem_contract_id: &context.problem_contract_id,
            machine: &stored.run.machine_kind,
            timing: context.timing,
            times_writing: attempt.times_writing,
            status,
            failure: attempt.outcome.fault().filter(|_| judged.is_none()).map(Fault::failure),
            reason: judged.map_or(attempt.outcome.reason(), |point| point.reason.as_deref()),
            verdict: judged.map(|point| point.verdict),
            metric: context.ranking.as_ref().map(|ranking| ranking.metric.as_str()),
            direction: context.ranking.as_ref().map(|ranking| ranking.direction),
            target: context.ranking.as_ref().and_then(|ranking| ranking.target),
            time_ns: timed.map(|point| point.time),
            prepare_time_ns: timed.and(attempt.prepare_time),
            implementation_time_ns: timed.and_then(|point| point.implementation_time),
            cpu_time_ns: timed.and_then(|point| point.cpu_time),
            waited_ns: timed.and_then(|point| point.waited),
            later_time_ns: later.map(|cost| cost.time),
            later_cpu_time_ns: later.and_then(|cost| cost.cpu_time),
            later_waited_ns: later.and_then(|cost| cost.waited),
            batch_size: timed.and(attempt.batch_size),
            left_running: attempt.left_running,
            peak_memory_bytes: timed.and_then(|point| point.peak_memory),
            metrics: judged.map(|point| &point.metrics),
            statistics: judged.map(|point| &point.statistics),
            diagnostic_id: matches!(status, Status::Invalid | Status::Failed).then_some(&stored.id),
        }
    }
}
