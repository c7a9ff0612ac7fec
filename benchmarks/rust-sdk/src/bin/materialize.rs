//! The dataset is just the limit.

use std::path::Path;

use metewand_protocol::MaterializeRequest;
use metewand_runtime::worker_sdk::{
    ServeError, WorkerResult, serve_dataset_materializer, write_dataset_manifest, write_json,
};

fn materialize(request: &MaterializeRequest) -> WorkerResult<String> {
    let folder = Path::new(request.output_dir());
    write_json(folder.join("limit.json"), request.dataset_parameters().get("limit"))?;
    write_dataset_manifest(folder, &[("limit.json", "application/json")])
}

fn main() -> Result<(), ServeError> {
    serve_dataset_materializer(&mut materialize)
}
