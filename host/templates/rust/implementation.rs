//! One contestant. Load in `prepare`, and solve in `execute`.

use std::path::Path;

use metewand_protocol::PrepareRequest;
use metewand_runtime::worker_sdk::{self, Implementation, ServeError, WorkerResult, read_json};
use serde_json::{Value, json};

#[derive(Default)]
struct Solver {
    values: Vec<i64>,
}

impl Implementation for Solver {
    type Output = Value;

    fn prepare(&mut self, request: &PrepareRequest) -> WorkerResult<()> {
        let mut data = read_json(Path::new(request.dataset_dir()).join("data.json"))?;
        self.values = serde_json::from_value(data["values"].take())?;
        Ok(())
    }

    fn execute(&mut self) -> WorkerResult<Value> {
        Ok(json!({"answer": self.values.iter().sum::<i64>()}))
    }

    fn reset(&mut self) -> WorkerResult<()> {
        *self = Self::default();
        Ok(())
    }
}

fn main() -> Result<(), ServeError> {
    worker_sdk::serve_implementation(&mut Solver::default())
}
