//! Judges a result, without trusting the implementation that wrote it.

use std::path::Path;

use metewand_protocol::{EvaluateRequest, EvaluationVerdict};
use metewand_runtime::worker_sdk::{self, Evaluation, ServeError, WorkerResult, read_json};
use serde_json::{from_value, json};

fn evaluate(request: &EvaluateRequest) -> WorkerResult<Evaluation> {
    let mut data = read_json(Path::new(request.dataset_dir()).join("data.json"))?;
    let mut result = read_json(Path::new(request.result_dir()).join("result.json"))?;
    let values: Vec<i64> = from_value(data["values"].take())?;
    let answer: i64 = from_value(result["data"]["answer"].take())?;
    let error = answer.abs_diff(values.iter().sum());
    let verdict = match error {
        0 => EvaluationVerdict::Reached,
        _ => EvaluationVerdict::NotReached,
    };
    Ok(Evaluation::new(json!({"error": error}), verdict))
}

fn main() -> Result<(), ServeError> {
    worker_sdk::serve_evaluator(&mut evaluate)
}
