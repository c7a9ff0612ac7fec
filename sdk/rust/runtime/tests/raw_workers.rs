//! The raw workers of the three roles, over real pipes.

mod support;

use std::fmt::Debug;
use std::fs;

use metewand_protocol::{
    Capability, DatasetManifest, Digest, EvaluateRequest, EvaluationVerdict, ExecuteRequest,
    FailureCode, MaterializeRequest, MetricsEnvelope, PrepareRequest, ResetRequest, ResultEnvelope,
    Role, json,
};
use metewand_runtime::{LineChannel, Reply, SessionError, WorkerSession};
use serde_json::{Value, json};
use support::{Worker, contract_id, fixture, greet, object, shut_down, text, worker_id};
use tempfile::{TempDir, tempdir};

const ROLES: [(&str, Role); 3] = [
    ("dataset-materializer", Role::DatasetMaterializer),
    ("implementation", Role::Implementation),
    ("problem-evaluator", Role::ProblemEvaluator),
];

fn materialize(output: &TempDir, values: Value) -> MaterializeRequest {
    MaterializeRequest {
        context: None,
        source_dir: text(output),
        dataset_parameters: object(json!({"values": values})),
        dataset_seed: json::MAX_SAFE_INTEGER,
        output_dir: text(output),
    }
}

fn dataset() -> TempDir {
    let output = tempdir().unwrap();
    let mut session = greet(fixture("dataset-materializer"), Role::DatasetMaterializer);
    let response = session.call(&materialize(&output, json!([1, 2, 3]))).unwrap();
    assert_eq!(response.dataset.manifest, "dataset-manifest.json");
    shut_down(session);
    output
}

fn prepare(dataset: &TempDir, algorithm: &str) -> PrepareRequest {
    PrepareRequest {
        context: None,
        dataset_dir: text(dataset),
        problem_contract_id: contract_id(),
        problem_parameters: object(json!({"offset": 2})),
        implementation_parameters: object(json!({"algorithm": algorithm})),
        implementation_seed: 0,
    }
}

fn execute(result: &TempDir) -> ExecuteRequest {
    ExecuteRequest { result_dir: text(result), observation_control: None }
}

fn read(directory: &TempDir, name: &str) -> Vec<u8> {
    fs::read(directory.path().join(name)).unwrap()
}

fn failure_code<T: Debug, E: Debug>(outcome: Result<T, SessionError<E>>) -> FailureCode {
    match outcome {
        Err(SessionError::Failure(failure)) => failure.code,
        other => panic!("expected a failure, got {other:?}"),
    }
}

#[test]
fn the_three_roles_make_solve_and_judge_a_sum() {
    let dataset = dataset();
    let data = read(&dataset, "data.json");
    assert_eq!(data, br#"{"values":[1,2,3]}"#);
    let document = read(&dataset, "dataset-manifest.json");
    let manifest = DatasetManifest::parse(&document).unwrap();
    assert_eq!(manifest.to_bytes().unwrap(), document);
    let [entry] = &manifest.files[..] else { panic!("{manifest:?}") };
    assert_eq!(
        (entry.path.as_str(), entry.sha256, entry.size_bytes),
        ("data.json", Digest::of(&data), 18)
    );

    let result = tempdir().unwrap();
    let mut solver = greet(fixture("implementation"), Role::Implementation);
    solver.call(&prepare(&dataset, "sum")).unwrap();
    let response = solver.call(&execute(&result)).unwrap();
    shut_down(solver);
    assert_eq!(
        read(&result, &response.result.manifest),
        br#"{"data":{"answer":8},"files":[],"schema_version":1}"#
    );

    let metrics = tempdir().unwrap();
    let mut evaluator = greet(fixture("problem-evaluator"), Role::ProblemEvaluator);
    for (offset, error, verdict) in
        [(2, 0, EvaluationVerdict::Reached), (5, 3, EvaluationVerdict::NotReached)]
    {
        let request = EvaluateRequest {
            context: None,
            dataset_dir: text(&dataset),
            problem_contract_id: contract_id(),
            problem_parameters: object(json!({"offset": offset})),
            result_dir: text(&result),
            metrics_path: text(metrics.path().join("metrics.json")),
            problem_semantics: None,
        };
        assert_eq!(evaluator.call(&request).unwrap().verdict, verdict);
        let envelope = MetricsEnvelope::parse(&read(&metrics, "metrics.json")).unwrap();
        assert_eq!(envelope.data, object(json!({"absolute_error": error})));
    }
    shut_down(evaluator);
}

#[test]
fn each_role_names_no_sdk_and_logs_nothing() {
    for (name, role) in ROLES {
        let mut session = WorkerSession::new(Worker::spawn(fixture(name)));
        assert_eq!(session.hello(role, worker_id()).unwrap().sdk, None);
        assert_eq!(session.offers(Capability::OneShot), role == Role::Implementation);
        let output = shut_down(session);
        assert!(output.stdout.is_empty() && output.stderr.is_empty());
    }
}

#[test]
fn the_logs_switch_writes_to_both_streams() {
    for (name, role) in ROLES {
        let mut command = fixture(name);
        command.env("METEWAND_TEST_LOGS", "1");
        let output = shut_down(greet(command, role));
        for (stream, log) in [("stdout", output.stdout), ("stderr", output.stderr)] {
            let expected = format!("{role} {stream}: hello\n{role} {stream}: shutdown\n");
            assert_eq!(String::from_utf8(log).unwrap(), expected);
        }
    }
}

#[test]
fn the_payload_switch_adds_a_declared_nested_file() {
    let (dataset, result) = (dataset(), tempdir().unwrap());
    let mut command = fixture("implementation");
    command.env("METEWAND_TEST_RESULT_PAYLOAD", "1");
    let mut solver = greet(command, Role::Implementation);
    solver.call(&prepare(&dataset, "sum")).unwrap();
    solver.call(&execute(&result)).unwrap();
    shut_down(solver);

    let envelope = ResultEnvelope::parse(&read(&result, "result.json")).unwrap();
    let [entry] = &envelope.files[..] else { panic!("{envelope:?}") };
    let payload = read(&result, "nested/payload.bin");
    assert_eq!(entry.path.as_str(), "nested/payload.bin");
    assert_eq!((entry.sha256, entry.size_bytes), Digest::of_reader(&payload[..]).unwrap());
    assert!(String::from_utf8(payload).is_err());
}

#[test]
fn execute_reset_and_a_failed_prepare_each_leave_nothing_prepared() {
    let (dataset, result) = (dataset(), tempdir().unwrap());
    let (good, bad) = (prepare(&dataset, "sum"), prepare(&dataset, "product"));
    let mut solver = greet(fixture("implementation"), Role::Implementation);
    let assert_unprepared = |solver: &mut WorkerSession<Worker>| {
        let code = failure_code(solver.call(&execute(&result)));
        assert_eq!(code, FailureCode::InvalidRequest);
    };
    assert_unprepared(&mut solver);

    solver.call(&good).unwrap();
    solver.call(&execute(&result)).unwrap();
    assert_unprepared(&mut solver);

    solver.call(&good).unwrap();
    solver.call(&ResetRequest {}).unwrap();
    assert_unprepared(&mut solver);

    solver.call(&good).unwrap();
    assert_eq!(failure_code(solver.call(&bad)), FailureCode::OperationFailed);
    assert_unprepared(&mut solver);
    shut_down(solver);
}

#[test]
fn the_materializer_takes_only_an_array_of_integers() {
    let output = tempdir().unwrap();
    let mut session = greet(fixture("dataset-materializer"), Role::DatasetMaterializer);
    for values in [json!(null), json!([1.5]), json!([true]), json!("12")] {
        let code = failure_code(session.call(&materialize(&output, values)));
        assert_eq!(code, FailureCode::OperationFailed);
    }
    shut_down(session);
}

/// The failure code for a request that the typed API could not send, or null.
fn raw_code(worker: &mut Worker, mut request: Value) -> Value {
    request["id"] = json!("raw");
    let reply = worker.exchange(format!("{request}\n").as_bytes()).unwrap();
    let Reply::Line { line, .. } = reply else { panic!("{reply:?}") };
    json::parse(&line).unwrap()["error"]["code"].clone()
}

#[test]
fn each_role_answers_a_bad_request_with_its_code() {
    let (invalid, unsupported) = (json!("invalid_request"), json!("unsupported_operation"));
    for (index, (name, role)) in ROLES.into_iter().enumerate() {
        let hello = |protocols: Value, role: Role| json!({"method": "hello", "protocols": protocols, "role": role, "worker_id": worker_id()});
        let methods = ["materialize", "prepare", "evaluate"];
        let other = (index + 1) % 3;
        let mut worker = Worker::spawn(fixture(name));
        for (request, code) in [
            (json!({"method": "shutdown"}), &invalid),
            (hello(json!("1"), role), &invalid),
            (hello(json!([2]), role), &unsupported),
            (hello(json!([1]), ROLES[other].1), &unsupported),
            (hello(json!([2, 1]), role), &Value::Null),
            (hello(json!([1]), role), &invalid),
            (json!({}), &invalid),
            (json!({"method": methods[index]}), &invalid),
            (json!({"method": "shutdown", "now": true}), &invalid),
            (json!({"method": methods[other]}), &unsupported),
            (json!({"method": "dance"}), &unsupported),
        ] {
            assert_eq!(&raw_code(&mut worker, request.clone()), code, "{name}: {request}");
        }
        assert!(worker.finish().status.success());
    }
}
