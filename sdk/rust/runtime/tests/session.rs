//! A session's checks, against scripted replies.

mod support;

use std::{io, vec};

use metewand_protocol::{
    Capability, Digest, ExecuteRequest, FrameError, MAX_LINE_BYTES, ResetRequest, Role, WorkerId,
};
use metewand_runtime::{LineChannel, ProtocolError, Reply, SessionError, WorkerSession};
use serde_json::{Value, json};
use support::{object, worker_id};

struct Script {
    replies: vec::IntoIter<Value>,
    sent: String,
}

impl LineChannel for Script {
    type Error = io::Error;

    fn exchange(&mut self, request: &[u8]) -> io::Result<Reply> {
        self.sent += str::from_utf8(request).unwrap();
        Ok(self.replies.next().map_or(Reply::Closed, |reply| Reply::Line {
            line: reply.to_string().into_bytes(),
            more: false,
        }))
    }
}

fn scripted(replies: Vec<Value>) -> WorkerSession<Script> {
    WorkerSession::new(Script { replies: replies.into_iter(), sent: String::new() })
}

fn fault<T>(outcome: Result<T, SessionError<io::Error>>) -> Option<ProtocolError> {
    outcome.err().map(|error| match error {
        SessionError::Protocol(fault) => fault,
        other => panic!("{other:?}"),
    })
}

fn hello_with(field: &str, value: Value) -> Value {
    let mut hello = json!({"id": "0", "ok": true, "protocol": 1, "sdk": null});
    hello["worker_id"] = json!(worker_id());
    hello["capabilities"] = json!(["one_shot"]);
    hello[field] = value;
    hello
}

#[test]
fn requests_are_counted_from_zero_and_survive_a_failure() {
    let error = json!({"code": "unsupported_operation", "message": "no"});
    let mut session = scripted(vec![
        json!({"id": "0", "ok": false, "error": error}),
        json!({"id": "1", "ok": true}),
    ]);
    assert!(matches!(session.call(&ResetRequest {}), Err(SessionError::Failure(_))));
    session.call(&ResetRequest {}).unwrap();
    assert_eq!(
        session.channel().sent,
        "{\"id\":\"0\",\"method\":\"reset\"}\n{\"id\":\"1\",\"method\":\"reset\"}\n"
    );
    assert!(matches!(session.call(&ResetRequest {}), Err(SessionError::Closed)));
}

#[test]
fn only_an_answered_id_counts_as_an_extra_response() {
    for (id, code) in
        [("0", "extra_response"), ("00", "mismatched_request_id"), ("2", "mismatched_request_id")]
    {
        let mut session =
            scripted(vec![json!({"id": "0", "ok": true}), json!({"id": id, "ok": true})]);
        session.call(&ResetRequest {}).unwrap();
        assert_eq!(fault(session.call(&ResetRequest {})).unwrap().code(), code);
    }
}

#[test]
fn unknown_capabilities_are_ignored() {
    let offered = json!(["telepathy", "one_shot", "applicability"]);
    let mut session = scripted(vec![hello_with("capabilities", offered)]);
    session.hello(Role::Implementation, worker_id()).unwrap();
    assert!(session.offers(Capability::Applicability));
    assert!(!session.offers(Capability::Stepping));
}

#[test]
fn a_faulty_handshake_offers_nothing() {
    let stranger = WorkerId::new(Digest::of(b"stranger"));
    for (field, value, code) in [
        ("protocol", json!(2), "unsupported_protocol"),
        ("worker_id", json!(stranger), "mismatched_worker_id"),
        ("capabilities", json!(["one_shot", "x", "x"]), "repeated_capability"),
        ("capabilities", json!([]), "missing_one_shot"),
        ("greeting", json!("hi"), "invalid_response"),
    ] {
        let mut session = scripted(vec![hello_with(field, value)]);
        let outcome = session.hello(Role::Implementation, worker_id());
        assert_eq!(fault(outcome).unwrap().code(), code);
        assert!(!session.offers(Capability::OneShot));
    }
}

#[test]
fn an_observation_control_must_come_back_unchanged() {
    let control = |count: Value| Some(object(json!({"max_iter": count})));
    for (sent, echoed, accepted) in [
        (None, None, true),
        (control(json!(8.0)), control(json!(8)), true),
        (control(json!(8)), control(json!(4)), false),
        (control(json!(8)), None, false),
        (None, control(json!(8)), false),
    ] {
        let mut reply = json!({"id": "0", "ok": true, "result": {"manifest": "result.json"}});
        reply["statistics"] = json!({});
        reply["implementation_time_ns"] = Value::Null;
        if let Some(echoed) = echoed {
            reply["observation_control"] = echoed.into();
        }
        let request = ExecuteRequest { result_dir: "/result".into(), observation_control: sent };
        let expected = (!accepted).then_some(ProtocolError::ControlNotEchoed);
        assert_eq!(fault(scripted(vec![reply]).call(&request)), expected);
    }
}

#[test]
fn an_oversized_request_is_not_sent() {
    let mut session = scripted(vec![json!({"id": "0", "ok": true})]);
    let request =
        ExecuteRequest { result_dir: "/".repeat(MAX_LINE_BYTES), observation_control: None };
    assert!(matches!(
        session.call(&request),
        Err(SessionError::Request(FrameError::OversizedLine))
    ));
    assert_eq!(session.channel().sent, "");
    session.call(&ResetRequest {}).unwrap();
}
