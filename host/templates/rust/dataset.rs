//! Makes a dataset from its parameters and a seed.

use std::path::Path;

use metewand_protocol::MaterializeRequest;
use metewand_runtime::worker_sdk::{self, ServeError, WorkerResult};
use serde_json::json;

fn materialize(request: &MaterializeRequest) -> WorkerResult<String> {
    let count: u64 = serde_json::from_value(request.dataset_parameters()["count"].clone())?;
    let values: Vec<_> = (0..count).map(|index| (request.dataset_seed() + index) % 100).collect();
    let folder = Path::new(request.output_dir());
    worker_sdk::write_json(folder.join("data.json"), json!({"values": values}))?;
    worker_sdk::write_dataset_manifest(folder, &[("data.json", "application/json")])
}

fn main() -> Result<(), ServeError> {
    worker_sdk::serve_dataset_materializer(&mut materialize)
}
