//! The three roles of the problem that `fixtures/vectors` describes: a sum and an offset.

use std::path::Path;

use metewand_protocol::json::Object;
use metewand_protocol::{EvaluateRequest, EvaluationVerdict, MaterializeRequest, PrepareRequest};
use metewand_runtime::worker_sdk::{
    Evaluation, Implementation, WorkerError, WorkerResult, read_json, write_dataset_manifest,
    write_json,
};
use serde_json::{Value, from_value, json};

pub fn materialize(request: &MaterializeRequest) -> WorkerResult<String> {
    let values = parameter(request.dataset_parameters(), "values")?;
    let folder = Path::new(request.output_dir());
    write_json(folder.join("data.json"), json!({"values": values}))?;
    write_dataset_manifest(folder, &[("data.json", "application/json")])
}

#[derive(Default)]
pub struct Sum {
    values: Vec<f64>,
    offset: f64,
    /// The implementation parameter `panic`, a message to panic with.
    panic: Option<String>,
}

impl Implementation for Sum {
    type Output = Value;

    fn prepare(&mut self, request: &PrepareRequest) -> WorkerResult<()> {
        let panic = request.implementation_parameters().get("panic");
        *self = Self {
            values: values(request.dataset_dir())?,
            offset: from_value(parameter(request.problem_parameters(), "offset")?)?,
            panic: panic.cloned().map(from_value).transpose()?,
        };
        Ok(())
    }

    fn execute(&mut self) -> WorkerResult<Value> {
        if let Some(message) = &self.panic {
            panic!("{message}");
        }
        Ok(json!({"answer": self.values.iter().sum::<f64>() + self.offset}))
    }

    fn statistics(&mut self, _: &Value) -> WorkerResult<Value> {
        Ok(json!({"input_count": self.values.len()}))
    }

    fn reset(&mut self) -> WorkerResult<()> {
        *self = Self::default();
        Ok(())
    }
}

pub fn evaluate(request: &EvaluateRequest) -> WorkerResult<Evaluation> {
    let offset: f64 = from_value(parameter(request.problem_parameters(), "offset")?)?;
    let expected = values(request.dataset_dir())?.iter().sum::<f64>() + offset;
    let mut result = read_json(Path::new(request.result_dir()).join("result.json"))?;
    let error = (from_value::<f64>(result["data"]["answer"].take())? - expected).abs();
    let verdict =
        if error == 0.0 { EvaluationVerdict::Reached } else { EvaluationVerdict::Invalid };
    Ok(Evaluation::new(json!({"absolute_error": error}), verdict))
}

fn values(dataset_dir: &str) -> WorkerResult<Vec<f64>> {
    Ok(from_value(read_json(Path::new(dataset_dir).join("data.json"))?["values"].take())?)
}

fn parameter(parameters: &Object, name: &str) -> WorkerResult<Value> {
    let missing = || WorkerError::operation_failed(format!("set the parameter `{name}`"));
    parameters.get(name).cloned().ok_or_else(missing)
}
