//! Dataset materializers.

use std::fs;
use std::path::Path;

use metewand_protocol::MaterializeRequest;
use metewand_runtime::worker_sdk::{WorkerResult, serve_dataset_materializer_on};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::script::{converse, materialize, outcome};

fn response(
    output: &Path,
    mut callback: impl FnMut(&MaterializeRequest) -> WorkerResult<String>,
) -> Value {
    let serve =
        |from: &[u8], to: &mut Vec<u8>| serve_dataset_materializer_on(&mut callback, from, to);
    converse("dataset_materializer", &[materialize(output)], serve).remove(1)
}

#[test]
fn the_callback_sees_the_whole_request_and_may_write_its_own_manifest() {
    let folder = tempdir().unwrap();
    let mut seen = Value::Null;
    let response = response(folder.path(), |request| {
        seen = json!([request.source_dir(), request.dataset_parameters(), request.dataset_seed()]);
        fs::write(Path::new(request.output_dir()).join("own.json"), "the host judges this")?;
        Ok("own.json".to_owned())
    });
    assert_eq!(seen, json!(["/source", {"n": 3}, 11]));
    assert_eq!(response, json!({"id": "1", "ok": true, "dataset": {"manifest": "own.json"}}));
}

#[test]
fn the_manifest_must_exist_below_the_assigned_folder() {
    let folder = tempdir().unwrap();
    let output = folder.path().join("output");
    fs::create_dir(&output).unwrap();
    fs::write(folder.path().join("outside.json"), "{}").unwrap();
    for manifest in ["missing.json", "../outside.json"] {
        assert_eq!(outcome(&response(&output, |_| Ok(manifest.to_owned()))), "operation_failed");
    }
}
