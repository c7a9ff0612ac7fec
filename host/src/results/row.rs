//! An exported row.

use metewand_protocol::{Digest, EvaluationVerdict, ProblemContractId, json::Object};
use serde::Serialize;
use serde_json::Value;

use crate::manifest::Timing;
use crate::record::{Failure, Fault, Nanos, Point, Series, Status};
use crate::store::Stored;

#[derive(Serialize)]
pub struct Row<'a> {
    pub attempt_id: &'a str,
    pub run_id: &'a str,
    pub dataset: &'a str,
    pub problem: &'a str,
    pub implementation: &'a str,
    pub dataset_parameters: &'a Object,
    pub problem_parameters: &'a Object,
    pub implementation_parameters: &'a Object,
    pub seed: u64,
    pub seed_index: u32,
    pub repetition: u32,
    pub point: Option<usize>,
    pub control: Option<&'a Value>,
    pub stop_reason: Option<&'a str>,
    pub dataset_digest: Option<Digest>,
    pub problem_contract_id: &'a ProblemContractId,
    pub machine: &'a str,
    pub timing: Timing,
    pub times_writing: Option<bool>,
    pub status: Status,
    pub failure: Option<Failure>,
    pub reason: Option<&'a str>,
    pub verdict: Option<EvaluationVerdict>,
    pub time_ns: Option<Nanos>,
    pub prepare_time_ns: Option<Nanos>,
    pub implementation_time_ns: Option<Nanos>,
    pub cpu_time_ns: Option<Nanos>,
    pub peak_memory_bytes: Option<u64>,
    pub metrics: Option<&'a Object>,
    pub statistics: Option<&'a Object>,
    pub diagnostic_id: Option<&'a str>,
}

impl<'a> Row<'a> {
    /// Only an `ok` attempt has times, so that no average can take in a wrong answer's. An
    /// `invalid` one keeps its metrics, which show what was wrong.
    pub fn new(series: &'a Series, stored: &'a Stored) -> Self {
        let (context, attempt) = (&*series.context, &stored.attempt);
        let status = attempt.outcome.status();
        let judged: Option<&Point> =
            attempt.points.last().filter(|_| matches!(status, Status::Ok | Status::Invalid));
        let timed = judged.filter(|_| status == Status::Ok);
        Self {
            attempt_id: &stored.id,
            run_id: &stored.run.id,
            dataset: &context.dataset,
            problem: &context.problem,
            implementation: &context.implementation,
            dataset_parameters: &context.dataset_parameters,
            problem_parameters: &context.problem_parameters,
            implementation_parameters: &series.implementation_parameters,
            seed: context.seed,
            seed_index: context.seed_index,
            repetition: stored.repetition,
            point: None,
            control: None,
            stop_reason: None,
            dataset_digest: context.dataset_digest,
            problem_contract_id: &context.problem_contract_id,
            machine: &context.machine,
            timing: context.timing,
            times_writing: attempt.times_writing,
            status,
            failure: attempt.outcome.fault().map(Fault::failure),
            reason: attempt.outcome.reason(),
            verdict: judged.map(|point| point.verdict),
            time_ns: timed.map(|point| point.time),
            prepare_time_ns: timed.and(attempt.prepare_time),
            implementation_time_ns: timed.and_then(|point| point.implementation_time),
            cpu_time_ns: None,
            peak_memory_bytes: None,
            metrics: judged.map(|point| &point.metrics),
            statistics: judged.map(|point| &point.statistics),
            diagnostic_id: attempt.outcome.went_wrong().then_some(&stored.id),
        }
    }
}
