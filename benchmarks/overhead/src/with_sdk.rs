//! An implementation and an evaluator on the Rust SDK. `without_sdk` does the same work.

use std::path::Path;

use anyhow::Result;
use metewand_protocol::{EvaluateRequest, EvaluationVerdict, PrepareRequest};
use metewand_runtime::worker_sdk::{
    Evaluation, Implementation, WorkerResult, read_json, serve_evaluator, serve_implementation,
};
use serde_json::{Value, from_value, json};

pub fn serve(role: &str) -> Result<()> {
    match role {
        "implementation" => Ok(serve_implementation(&mut Sum(Vec::new()))?),
        _ => Ok(serve_evaluator(&mut evaluate)?),
    }
}

struct Sum(Vec<i64>);

impl Implementation for Sum {
    type Output = Value;

    fn prepare(&mut self, request: &PrepareRequest) -> WorkerResult<()> {
        self.0 = from_value(read_json(Path::new(request.dataset_dir()).join("data.json"))?)?;
        Ok(())
    }

    fn execute(&mut self) -> WorkerResult<Value> {
        Ok(json!({"answer": self.0.iter().sum::<i64>()}))
    }

    fn reset(&mut self) -> WorkerResult<()> {
        self.0.clear();
        Ok(())
    }
}

fn evaluate(request: &EvaluateRequest) -> WorkerResult<Evaluation> {
    let result = read_json(Path::new(request.result_dir()).join("result.json"))?;
    let error = from_value::<i64>(result["data"]["answer"].clone())?.abs_diff(6);
    let verdict = if error == 0 { EvaluationVerdict::Reached } else { EvaluationVerdict::Invalid };
    Ok(Evaluation::new(json!({"error": error}), verdict))
}
