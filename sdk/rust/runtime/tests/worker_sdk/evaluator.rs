//! Evaluators.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use metewand_protocol::EvaluateRequest;
use metewand_protocol::EvaluationVerdict::{self, Invalid, NotReached, NotRequired, Reached};
use metewand_runtime::worker_sdk::{Evaluation, Evaluator, WorkerResult, serve_evaluator_on};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::script::{complaint, contract, evaluate, judge, lines, outcome};

fn giving(metrics: Value, verdict: EvaluationVerdict) -> impl Evaluator {
    move |_: &EvaluateRequest| Ok(Evaluation::new(metrics.clone(), verdict))
}

#[test]
fn a_closure_sees_the_whole_request() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("m.json");
    let mut seen = Value::Null;
    let mut evaluator = |request: &EvaluateRequest| {
        seen = json!([
            request.dataset_dir(),
            request.result_dir(),
            request.problem_contract_id().as_str(),
            request.problem_parameters(),
            request.metrics_path(),
            request.problem_semantics(),
        ]);
        Ok(Evaluation::new(json!({}), Reached))
    };
    judge(&mut evaluator, &[evaluate(&path)]);
    let expected =
        json!(["/dataset", "/result", contract(), {"offset": 2}, path, {"tolerance": 0.5}]);
    assert_eq!(seen, expected);
}

#[test]
fn semantics_are_advertised_and_required() {
    let folder = tempdir().unwrap();
    let mut requests = [(); 2].map(|()| evaluate(&folder.path().join("m.json")));
    requests[0].as_object_mut().unwrap().remove("problem_semantics");
    requests[1]["problem_semantics"] = json!([]);
    let responses = judge(&mut giving(json!({}), Reached), &requests);
    assert_eq!(responses[0]["capabilities"], json!(["problem_semantics"]));
    assert_eq!([outcome(&responses[1]), outcome(&responses[2])], ["invalid_request"; 2]);
}

#[test]
fn the_verdict_and_the_metrics_are_the_evaluators_own() {
    for (verdict, word) in [
        (Invalid, "invalid"),
        (Reached, "reached"),
        (NotReached, "not_reached"),
        (NotRequired, "not_required"),
    ] {
        let folder = tempdir().unwrap();
        let path = folder.path().join("any name");
        let responses = judge(&mut giving(json!({"error": 2.0}), verdict), &[evaluate(&path)]);
        assert_eq!(responses[1], json!({"id": "1", "ok": true, "verdict": word}));
        assert_eq!(fs::read_to_string(path).unwrap(), r#"{"data":{"error":2},"schema_version":1}"#);
    }
}

#[test]
fn the_metrics_are_on_disk_before_the_verdict_is_sent() {
    /// Notes at each response whether the file holds anything.
    struct Watcher<'a>(&'a Path, Vec<bool>);

    impl Write for Watcher<'_> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.1.push(fs::read(self.0).is_ok_and(|content| !content.is_empty()));
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let folder = tempdir().unwrap();
    let path = folder.path().join("m.json");
    let requests = lines("problem_evaluator", &[evaluate(&path)]);
    let mut watcher = Watcher(&path, Vec::new());
    serve_evaluator_on(&mut giving(json!({}), Reached), requests.as_bytes(), &mut watcher).unwrap();
    assert_eq!(watcher.1, [false, true, true]);
}

#[test]
fn metrics_must_be_an_object_within_the_domain() {
    for (metrics, cause) in [(json!([1]), "object"), (json!({"loss": 1e300}), "2^53")] {
        let folder = tempdir().unwrap();
        let path = folder.path().join("m.json");
        let responses = judge(&mut giving(metrics, Reached), &[evaluate(&path)]);
        assert!(complaint(&responses[1]).contains(cause));
        assert!(!path.exists());
    }
}

#[test]
fn a_custom_writer_replaces_the_standard_one_and_must_leave_a_file() {
    struct Custom(fn(&Path) -> io::Result<()>);

    impl Evaluator for Custom {
        fn evaluate(&mut self, _: &EvaluateRequest) -> WorkerResult<Evaluation> {
            Ok(Evaluation::new(json!({}), Reached))
        }

        fn write_metrics(&mut self, _: Value, path: &Path) -> WorkerResult<()> {
            Ok(self.0(path)?)
        }
    }

    let folder = tempdir().unwrap();
    let path = folder.path().join("m.json");
    assert!(complaint(&judge(&mut Custom(|_| Ok(())), &[evaluate(&path)])[1]).contains("m.json"));
    let responses = judge(&mut Custom(|path| fs::write(path, "mine")), &[evaluate(&path)]);
    assert_eq!(responses[1]["verdict"], "reached");
    assert_eq!(fs::read_to_string(path).unwrap(), "mine");
}
