//! The role that judges a result.

use std::io::{Read, Write};
use std::path::Path;

use metewand_protocol::{
    Capability, EvaluateRequest, EvaluateResponse, EvaluationVerdict, FailureCode, Role,
};
use serde_json::Value;

use super::server::{Call, Served, serve};
use super::{ServeError, WorkerError, WorkerResult, descriptors, files};

/// What an evaluator made of a result.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    /// A JSON object.
    pub metrics: Value,
    /// Whether the result is valid, and whether it meets the problem's target.
    pub verdict: EvaluationVerdict,
}

impl Evaluation {
    /// `metrics` must be a JSON object.
    pub fn new(metrics: Value, verdict: EvaluationVerdict) -> Self {
        Self { metrics, verdict }
    }
}

/// Any function or closure from `&EvaluateRequest` to `WorkerResult<Evaluation>` is one.
pub trait Evaluator {
    /// Judges the result in the request's `result_dir`.
    fn evaluate(&mut self, request: &EvaluateRequest) -> WorkerResult<Evaluation>;

    /// Writes the metrics at exactly `path`, by default in the standard envelope.
    fn write_metrics(&mut self, metrics: Value, path: &Path) -> WorkerResult<()> {
        files::write_metrics(path, metrics)
    }
}

impl<F: FnMut(&EvaluateRequest) -> WorkerResult<Evaluation>> Evaluator for F {
    fn evaluate(&mut self, request: &EvaluateRequest) -> WorkerResult<Evaluation> {
        self(request)
    }
}

/// Serves `evaluator` on the inherited pipes until `shutdown`.
pub fn serve_evaluator(evaluator: &mut (impl Evaluator + ?Sized)) -> Result<(), ServeError> {
    let (requests, responses) = descriptors::inherited()?;
    serve_evaluator_on(evaluator, requests, responses)
}

/// [`serve_evaluator`] on the given streams, which may be borrowed.
pub fn serve_evaluator_on(
    evaluator: &mut (impl Evaluator + ?Sized),
    requests: impl Read,
    responses: impl Write,
) -> Result<(), ServeError> {
    serve(&mut Judge(evaluator), requests, responses)
}

struct Judge<'a, E: ?Sized>(&'a mut E);

impl<E: Evaluator + ?Sized> Served for Judge<'_, E> {
    const ROLE: Role = Role::ProblemEvaluator;

    fn capabilities(&mut self) -> Vec<Capability> {
        vec![Capability::ProblemSemantics]
    }

    fn dispatch(&mut self, call: Call) -> WorkerResult<()> {
        match call.method {
            "evaluate" => call.answer(|request| self.evaluate(&request)),
            _ => call.unsupported(),
        }
    }
}

impl<E: Evaluator + ?Sized> Judge<'_, E> {
    fn evaluate(&mut self, request: &EvaluateRequest) -> WorkerResult<EvaluateResponse> {
        if request.problem_semantics().is_none() {
            return Err(WorkerError::new(
                FailureCode::InvalidRequest,
                "`evaluate` needs `problem_semantics`",
            ));
        }
        let Evaluation { metrics, verdict } = self.0.evaluate(request)?;
        let path = Path::new(request.metrics_path());
        self.0.write_metrics(metrics, path)?;
        path.metadata().map_err(files::at(path))?;
        Ok(EvaluateResponse { verdict, reason: None, wide_metrics: None })
    }
}
