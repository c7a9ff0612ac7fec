//! A stepper that halves 1024 until it is 1.

use metewand_protocol::PrepareRequest;
use metewand_runtime::worker_sdk::{Progress, Stepper, WorkerResult};
use serde_json::{Value, json};

pub struct Halving(pub f64);

impl Stepper for Halving {
    type Output = Value;

    fn prepare(&mut self, _: &PrepareRequest) -> WorkerResult<()> {
        self.0 = 1024.0;
        Ok(())
    }

    fn step(&mut self) -> WorkerResult<Progress> {
        self.0 /= 2.0;
        Ok(if self.0 > 1.0 { Progress::Unfinished } else { Progress::Finished })
    }

    fn snapshot(&self) -> WorkerResult<Value> {
        Ok(json!({"x": self.0}))
    }
}
