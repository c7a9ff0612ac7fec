//! Holds a count against the known one.

use std::path::Path;

use metewand_protocol::{EvaluateRequest, EvaluationVerdict};
use metewand_runtime::worker_sdk::{
    Evaluation, ServeError, WorkerError, WorkerResult, read_json, serve_evaluator,
};
use serde_json::{from_value, json};

fn evaluate(request: &EvaluateRequest) -> WorkerResult<Evaluation> {
    let limit = read_json(Path::new(request.dataset_dir()).join("limit.json"))?.to_string();
    let known = read_json("reference.json")?[&limit].as_u64().ok_or_else(|| {
        WorkerError::operation_failed(format!("add the count below {limit} to reference.json"))
    })?;
    let tolerance = request
        .problem_semantics()
        .and_then(|rules| rules.get("tolerance")?.as_u64())
        .ok_or_else(|| WorkerError::operation_failed("set `semantics.tolerance` to a count"))?;

    let result = read_json(Path::new(request.result_dir()).join("result.json"))?;
    let error = known.abs_diff(from_value(result["data"]["count"].clone())?);
    let verdict =
        if error <= tolerance { EvaluationVerdict::Reached } else { EvaluationVerdict::Invalid };
    Ok(Evaluation::new(json!({"error": error}), verdict))
}

fn main() -> Result<(), ServeError> {
    serve_evaluator(&mut evaluate)
}
