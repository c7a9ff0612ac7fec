//! Write a materializer, an implementation or an evaluator as a native executable.
//!
//! ```no_run
//! use metewand_protocol::PrepareRequest;
//! use metewand_runtime::worker_sdk::{Implementation, WorkerResult, read_json, serve_implementation};
//! use serde_json::{Value, json};
//!
//! #[derive(Default)]
//! struct Largest(Vec<i64>);
//!
//! impl Implementation for Largest {
//!     type Output = Value;
//!
//!     fn prepare(&mut self, request: &PrepareRequest) -> WorkerResult<()> {
//!         let data = read_json(std::path::Path::new(request.dataset_dir()).join("data.json"))?;
//!         self.0 = serde_json::from_value(data)?;
//!         Ok(())
//!     }
//!
//!     fn execute(&mut self) -> WorkerResult<Value> {
//!         Ok(json!({"largest": self.0.iter().max()}))
//!     }
//! }
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! serve_implementation(&mut Largest::default())?;
//! # Ok(())
//! # }
//! ```

mod descriptors;
mod error;
mod evaluator;
mod files;
mod implementation;
mod lifecycle;
mod materializer;
mod server;
mod stepper;

/// For a worker that answers the requests of its role itself, to offer further capabilities.
pub mod custom {
    pub use super::server::{Call, Served, serve, serve_inherited};
}

pub use error::{ServeError, WorkerError, WorkerResult};
pub use evaluator::{Evaluation, Evaluator, serve_evaluator, serve_evaluator_on};
pub use files::{read_json, write_dataset_manifest, write_json, write_metrics, write_result};
pub use implementation::{
    CheckApplicability, FreshSequence, Implementation, serve_implementation,
    serve_implementation_on,
};
pub use materializer::{serve_dataset_materializer, serve_dataset_materializer_on};
pub use stepper::{Progress, Stepper, serve_stepper, serve_stepper_on};
