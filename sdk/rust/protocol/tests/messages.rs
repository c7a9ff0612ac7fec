//! Requests and responses on the wire, in both directions.

use metewand_protocol::*;
use serde_json::{Value, json};

fn line(mut fields: Value, key: &str, value: Value) -> Vec<u8> {
    fields["id"] = json!("3");
    fields[key] = value;
    [json::canonical(&fields).unwrap(), vec![b'\n']].concat()
}

/// Decodes both messages and checks that encoding gives the same lines.
fn round_trip<R: Request>(method: &str, request: Value, response: Value) {
    let mut written = Vec::new();
    let sent = line(request, "method", json!(method));
    let request: R = Message::decode(&sent).unwrap().into_request().unwrap();
    encode_request("3", &request, &mut written).unwrap();
    assert_eq!(written, sent, "{method}");

    let sent = line(response, "ok", json!(true));
    let response: R::Response = Message::decode(&sent).unwrap().into_response().unwrap().unwrap();
    encode_response("3", &response, &mut written).unwrap();
    assert_eq!(written, sent, "{method}");
}

fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

fn problem(more: Value) -> Value {
    let contract = format!("mw1-problem-contract-{}", "0f".repeat(32));
    let base =
        json!({"dataset_dir": "/d", "problem_contract_id": contract, "problem_parameters": {}});
    with(base, more)
}

#[test]
fn every_method_has_its_documented_fields() {
    let worker = format!("mw1-resolved-worker-{}", "a9".repeat(32));
    let sdk = json!({"name": "n", "version": "1"});
    let result = json!({"result": {"manifest": "r.json"}, "statistics": {"calls": 2}});
    round_trip::<HelloRequest>(
        "hello",
        json!({"protocols": [1], "role": "problem_evaluator", "worker_id": worker}),
        json!({"protocol": 1, "worker_id": worker, "sdk": sdk, "capabilities": []}),
    );
    round_trip::<MaterializeRequest>(
        "materialize",
        json!({"source_dir": "/s", "dataset_parameters": {}, "dataset_seed": 1, "output_dir": "/o"}),
        json!({"dataset": {"manifest": "m.json"}}),
    );
    round_trip::<CheckApplicabilityRequest>(
        "check_applicability",
        problem(json!({"dataset_manifest": "m.json", "implementation_parameters": {}})),
        json!({"outcome": "not_applicable", "code": "dense", "reason": "too big", "details": {}}),
    );
    round_trip::<PrepareRequest>(
        "prepare",
        problem(json!({"implementation_parameters": {"step": 0.5}, "implementation_seed": 0})),
        json!({}),
    );
    round_trip::<ExecuteRequest>(
        "execute",
        json!({"result_dir": "/r"}),
        with(result.clone(), json!({"implementation_time_ns": null})),
    );
    round_trip::<AdvanceRequest>(
        "advance",
        json!({"steps": 4}),
        json!({"steps_done": 3, "finished": true, "implementation_time_ns": 9}),
    );
    round_trip::<SnapshotRequest>("snapshot", json!({"result_dir": "/r"}), result);
    round_trip::<EvaluateRequest>(
        "evaluate",
        problem(json!({"result_dir": "/r", "metrics_path": "/m", "problem_semantics": {}})),
        json!({"verdict": "not_required"}),
    );
    round_trip::<ResetRequest>("reset", json!({}), json!({}));
    round_trip::<ShutdownRequest>("shutdown", json!({}), json!({}));
}

#[test]
fn a_failure_keeps_its_code_message_and_details() {
    let error = json!({"code": "operation_failed", "message": "singular", "details": {"rank": 2}});
    let sent = line(json!({"error": error}), "ok", json!(false));
    let outcome = Message::decode(&sent).unwrap().into_response::<EmptyResponse>();
    let mut written = Vec::new();
    encode_failure("3", &outcome.unwrap().unwrap_err(), &mut written).unwrap();
    assert_eq!(written, sent);
}

#[test]
fn a_message_is_an_object_with_an_id() {
    assert_eq!(Message::decode(b"[]").unwrap_err(), FrameError::NotAnObject);
    for line in ["{}", r#"{"id":""}"#, r#"{"id":0}"#] {
        assert_eq!(Message::decode(line.as_bytes()).unwrap_err(), FrameError::MissingId);
    }
}

#[test]
fn a_wrong_response_is_refused_by_the_name_of_its_field() {
    let untimed = json!({"ok": true, "result": {"manifest": "r.json"}, "statistics": {}});
    let timed = |more| with(with(untimed.clone(), json!({"implementation_time_ns": 1})), more);
    let failed = |code, message| json!({"ok": false, "error": {"code": code, "message": message}});
    for (response, start) in [
        (untimed.clone(), "`implementation_time_ns` is missing"),
        (
            timed(json!({"implementation_time_ns": 0.5})),
            "`implementation_time_ns` must be an integer",
        ),
        (timed(json!({"observation_control": null})), "`observation_control` is null"),
        (timed(json!({"result": ["r.json"]})), "`result` must be an object"),
        (timed(json!({"result": {"manifest": "r", "x": 1}})), "`result.x` is not a field"),
        (timed(json!({"ok": 1})), "`ok` must be true or false"),
        (with(failed(json!("internal_error"), "m"), json!({"x": 1})), "`x` is not a field"),
        (failed(json!("internal_error"), ""), "`error.message` is refused"),
        (failed(json!({"internal_error": null}), "m"), "`error.code` must be one of"),
    ] {
        let message = Message::decode(&line(response, "id", json!("3"))).unwrap();
        let error = message.into_response::<ExecuteResponse>().unwrap_err().to_string();
        assert!(error.starts_with(start), "{error}");
    }
}

#[test]
fn a_wrong_request_is_refused_by_the_name_of_its_field() {
    let good = problem(
        json!({"method": "prepare", "implementation_parameters": {}, "implementation_seed": 0}),
    );
    for (field, value) in [
        ("method", json!("reset")),
        ("implementation_seed", json!(-1)),
        ("dataset_dir", json!("relative")),
        ("problem_parameters", json!([])),
        ("problem_contract_id", json!(WorkerId::new(Digest::of(b"")))),
        ("budget", json!(1)),
    ] {
        let message = Message::decode(&line(good.clone(), field, value)).unwrap();
        assert_eq!(message.into_request::<PrepareRequest>().unwrap_err().field, field);
    }
    let too_large = with(
        problem(json!({"implementation_parameters": {}})),
        json!({"implementation_seed": 1_u64 << 53}),
    );
    let error = serde_json::from_value::<PrepareRequest>(too_large).unwrap_err();
    assert!(error.to_string().starts_with("`implementation_seed` must"));
}
