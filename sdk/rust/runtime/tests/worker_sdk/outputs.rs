//! How an implementation's output becomes its result and statistics.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use metewand_protocol::PrepareRequest;
use metewand_runtime::worker_sdk::{Implementation, WorkerResult};
use serde::Serialize;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::script::{Plain, complaint, outcome, solve_once};

#[derive(Serialize)]
struct Fit {
    weights: Vec<f64>,
    bias: Option<f32>,
}

/// Its output is no object until it is converted. It holds the statistics to give.
struct Converting(Value);

impl Implementation for Converting {
    type Output = Vec<u8>;

    fn prepare(&mut self, _: &PrepareRequest) -> WorkerResult<()> {
        Ok(())
    }

    fn execute(&mut self) -> WorkerResult<Vec<u8>> {
        Ok(vec![4, 5])
    }

    fn statistics(&mut self, _: &Vec<u8>) -> WorkerResult<Value> {
        Ok(self.0.clone())
    }

    fn result(&mut self, output: Vec<u8>) -> WorkerResult<Value> {
        Ok(json!({"tour": output}))
    }
}

/// Writes nothing, and names this as its manifest.
struct Naming<'a>(&'a str);

impl Implementation for Naming<'_> {
    type Output = ();

    fn prepare(&mut self, _: &PrepareRequest) -> WorkerResult<()> {
        Ok(())
    }

    fn execute(&mut self) -> WorkerResult<()> {
        Ok(())
    }

    fn write_result(&mut self, (): (), _: &Path) -> WorkerResult<String> {
        Ok(self.0.to_owned())
    }
}

#[track_caller]
fn assert_refused<T: Serialize>(output: impl Fn() -> T, cause: &str) {
    let folder = tempdir().unwrap();
    let response = solve_once(&mut Plain(|| Ok(output())), folder.path());
    assert!(complaint(&response).contains(cause), "{response}");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn any_serde_type_is_written_in_the_standard_envelope() {
    let folder = tempdir().unwrap();
    let mut solver = Plain(|| Ok(Fit { weights: vec![1.0, 0.25], bias: None }));
    let response = solve_once(&mut solver, folder.path());
    assert_eq!(response["result"], json!({"manifest": "result.json"}));
    assert_eq!(response["statistics"], json!({}));
    assert_eq!(
        fs::read_to_string(folder.path().join("result.json")).unwrap(),
        r#"{"data":{"bias":null,"weights":[1,0.25]},"files":[],"schema_version":1}"#
    );
}

#[test]
fn an_output_outside_the_domain_is_an_error_and_never_a_null() {
    assert_refused(|| Fit { weights: vec![f64::NAN], bias: None }, "NaN");
    assert_refused(|| Fit { weights: Vec::new(), bias: Some(f32::INFINITY) }, "infinite");
    assert_refused(|| BTreeMap::from([("count", 1_u64 << 53)]), "2^53");
    assert_refused(|| [1, 2], "must be a JSON object");
}

#[test]
fn result_converts_the_output_and_statistics_reach_the_response() {
    let folder = tempdir().unwrap();
    let response = solve_once(&mut Converting(json!({"steps": 2})), folder.path());
    assert_eq!(response["statistics"], json!({"steps": 2}));
    let written = fs::read_to_string(folder.path().join("result.json")).unwrap();
    assert!(written.starts_with(r#"{"data":{"tour":[4,5]},"#), "{written}");
}

#[test]
fn statistics_must_be_an_object_within_the_domain() {
    for (statistics, cause) in [(json!(3), "object"), (json!({"loss": 1e300}), "2^53")] {
        let response = solve_once(&mut Converting(statistics), tempdir().unwrap().path());
        assert!(complaint(&response).contains(cause), "{response}");
    }
}

#[test]
fn a_custom_manifest_must_be_a_normalized_path_to_a_file_below_the_folder() {
    let folder = tempdir().unwrap();
    let (result, outside) = (folder.path().join("result"), folder.path().join("outside"));
    fs::create_dir_all(result.join("d")).unwrap();
    fs::write(result.join("d/own.json"), "{}").unwrap();
    fs::write(&outside, "{}").unwrap();
    symlink(&outside, result.join("link")).unwrap();

    assert_eq!(solve_once(&mut Naming("d/own.json"), &result)["result"]["manifest"], "d/own.json");
    assert!(!result.join("result.json").exists());
    for name in ["missing", "d", "./d/own.json", "../outside", "link", outside.to_str().unwrap()] {
        assert_eq!(outcome(&solve_once(&mut Naming(name), &result)), "operation_failed", "{name}");
    }
}
