//! The Python SDK: its own suite, its three roles over real pipes, and its JSON beside Rust's.

mod python;
mod support;

use std::fs;
use std::path::Path;

use metewand_protocol::{
    DatasetManifest, Digest, EvaluateRequest, EvaluationVerdict, ExecuteRequest, FailureCode,
    MaterializeRequest, MetricsEnvelope, PrepareRequest, ResetRequest, ResultEnvelope, Role, json,
};
use metewand_runtime::{SessionError, WorkerSession};
use python::python;
use serde_json::json;
use support::{Worker, contract_id, object, shut_down, text, worker_id};
use tempfile::{TempDir, tempdir};

/// Starts a worker, and checks what it says of itself.
fn start(role: Role, capabilities: &[&str]) -> WorkerSession<Worker> {
    let mut command = python();
    command.args(["tests/sum_workers.py", &role.to_string()]);
    let mut session = WorkerSession::new(Worker::spawn(command));
    let hello = session.hello(role, worker_id()).unwrap();
    let sdk = hello.sdk.unwrap();
    assert_eq!((&*sdk.name, &*sdk.version), ("metewand-python", "0.1.0"));
    assert_eq!(hello.capabilities, capabilities);
    session
}

/// Shuts a worker down. Each log must hold its own line and nothing of the protocol.
fn stop(session: WorkerSession<Worker>) {
    let output = shut_down(session);
    assert_eq!((&*output.stdout, &*output.stderr), (&b"to stdout\n"[..], &b"to stderr\n"[..]));
}

fn read(folder: &TempDir, name: impl AsRef<Path>) -> Vec<u8> {
    fs::read(folder.path().join(name)).unwrap()
}

fn dataset() -> TempDir {
    let (source, output) = (tempdir().unwrap(), tempdir().unwrap());
    let mut session = start(Role::DatasetMaterializer, &[]);
    let request = MaterializeRequest {
        context: None,
        source_dir: text(&source),
        dataset_parameters: object(json!({"values": [1, 2, 3]})),
        dataset_seed: json::MAX_SAFE_INTEGER,
        output_dir: text(&output),
    };
    let response = session.call(&request).unwrap();
    stop(session);
    let manifest = DatasetManifest::parse(&read(&output, &response.dataset.manifest)).unwrap();
    let [entry] = &manifest.files[..] else { panic!("{manifest:?}") };
    let data = read(&output, entry.path.as_str());
    assert_eq!(data, br#"{"values":[1,2,3]}"#);
    assert_eq!((entry.sha256, entry.size_bytes), (Digest::of(&data), 18));
    output
}

fn prepare(dataset: &TempDir, offset: Option<i64>) -> PrepareRequest {
    PrepareRequest {
        context: None,
        dataset_dir: text(dataset),
        problem_contract_id: contract_id(),
        problem_parameters: offset.map(|n| object(json!({"offset": n}))).unwrap_or_default(),
        implementation_parameters: object(json!({})),
        implementation_seed: json::MAX_SAFE_INTEGER,
    }
}

#[test]
fn the_python_suite_passes() {
    let output = python().args(["-m", "unittest", "discover", "-s", "tests"]).output().unwrap();
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !report.contains("Ran 0 tests"), "{report}");
}

#[test]
fn the_three_roles_make_solve_and_judge_with_reused_processes() {
    let dataset = dataset();
    let mut solver = start(Role::Implementation, &["one_shot"]);
    let mut evaluator = start(Role::ProblemEvaluator, &[]);
    for (offset, verdict) in [(0, EvaluationVerdict::Reached), (5, EvaluationVerdict::Invalid)] {
        let (result, metrics) = (tempdir().unwrap(), tempdir().unwrap());
        solver.call(&prepare(&dataset, Some(offset))).unwrap();
        let execute = ExecuteRequest { result_dir: text(&result), observation_control: None };
        let response = solver.call(&execute).unwrap();
        assert_eq!(response.statistics, object(json!({"input_count": 3})));
        assert!(response.implementation_time_ns.is_some());
        let envelope = ResultEnvelope::parse(&read(&result, &response.result.manifest)).unwrap();
        assert_eq!(envelope.data, object(json!({"answer": 6 + offset})));
        assert_eq!((envelope.schema, envelope.files), (None, vec![]));
        solver.call(&ResetRequest {}).unwrap();

        let evaluate = EvaluateRequest {
            context: None,
            dataset_dir: text(&dataset),
            problem_contract_id: contract_id(),
            problem_parameters: object(json!({"offset": 0})),
            result_dir: text(&result),
            metrics_path: text(metrics.path().join("metrics.json")),
            problem_semantics: None,
        };
        assert_eq!(evaluator.call(&evaluate).unwrap().verdict, verdict);
        let envelope = MetricsEnvelope::parse(&read(&metrics, "metrics.json")).unwrap();
        assert_eq!(envelope.data, object(json!({"absolute_error": offset})));
    }
    stop(solver);
    stop(evaluator);
}

#[test]
fn an_exception_is_a_failure_with_its_traceback_in_the_log() {
    let mut solver = start(Role::Implementation, &["one_shot"]);
    let outcome = solver.call(&prepare(&dataset(), None));
    let Err(SessionError::Failure(failure)) = outcome else { panic!("{outcome:?}") };
    assert_eq!(failure.code, FailureCode::OperationFailed);
    assert_eq!(failure.message, "KeyError: 'offset'");
    let log = String::from_utf8(shut_down(solver).stderr).unwrap();
    assert!(log.contains("Traceback") && log.contains("sum_workers.py"), "{log}");
}
