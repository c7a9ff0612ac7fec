//! Each mode of the `protocol-failure` worker, over real pipes.

mod support;

use std::process::Command;

use metewand_protocol::json::JsonError;
use metewand_protocol::{FrameError, Role};
use metewand_runtime::{ProtocolError, SessionError, WorkerSession};
use support::{Worker, fixture, greet, shut_down, worker_id};

fn command(mode: &str) -> Command {
    let mut command = fixture("protocol-failure");
    command.arg(mode);
    command
}

fn error_of(mode: &str) -> ProtocolError {
    let mut session = WorkerSession::new(Worker::spawn(command(mode)));
    let outcome = session.hello(Role::Implementation, worker_id());
    let output = session.into_channel().finish();
    assert!(output.status.success(), "{output:?}");
    let Err(SessionError::Protocol(error)) = outcome else { panic!("{outcome:?}") };
    assert_eq!(error.code(), mode);
    error
}

fn json_error_of(mode: &str) -> JsonError {
    match error_of(mode) {
        ProtocolError::Frame(FrameError::Json(error)) => error,
        other => panic!("{other:?}"),
    }
}

#[test]
fn fragmented_reads_succeed() {
    for role in [Role::Implementation, Role::ProblemEvaluator] {
        shut_down(greet(command("fragmented_reads"), role));
    }
}

#[test]
fn duplicate_keys_are_refused() {
    assert_eq!(json_error_of("duplicate_keys"), JsonError::DuplicateKey("id".into()));
}

#[test]
fn invalid_utf8_is_refused() {
    let offset = r#"{"capabilities":["one_shot"],"id":"0","ok":true,"protocol":1,"sdk":null,"worker_id":"mw"#.len();
    assert_eq!(json_error_of("invalid_utf8"), JsonError::InvalidUtf8 { offset });
}

#[test]
fn a_byte_order_mark_is_refused() {
    assert_eq!(json_error_of("byte_order_mark"), JsonError::ByteOrderMark);
}

#[test]
fn malformed_json_is_refused() {
    assert!(matches!(json_error_of("malformed_json"), JsonError::Malformed(_)));
}

#[test]
fn an_oversized_line_is_refused() {
    assert_eq!(error_of("oversized_line"), FrameError::OversizedLine.into());
}

#[test]
fn an_unterminated_line_is_refused() {
    assert_eq!(error_of("early_eof"), FrameError::EarlyEof.into());
}

#[test]
fn an_extra_response_is_refused() {
    assert_eq!(error_of("extra_response"), ProtocolError::ExtraResponse);
}

#[test]
fn a_mismatched_request_id_is_refused() {
    let (expected, found) = ("0".into(), "not-0".into());
    assert_eq!(
        error_of("mismatched_request_id"),
        ProtocolError::MismatchedRequestId { expected, found }
    );
}
