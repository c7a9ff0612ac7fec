//! Errors, panics, and what ends serving.

use std::io::{self, ErrorKind, Read};
use std::panic::panic_any;

use metewand_protocol::{
    EvaluateRequest, FailureCode, FrameError, MAX_LINE_BYTES, MaterializeRequest, WorkerFailure,
    json,
};
use metewand_runtime::worker_sdk::{
    ServeError, WorkerError, WorkerResult, serve_dataset_materializer_on, serve_implementation_on,
};
use serde_json::{Value, json};

use crate::roles::Sum;
use crate::script::{
    Plain, complaint, converse, evaluate, judge, lines, materialize, outcome, solve_once,
};

fn response(solve: impl FnMut() -> WorkerResult<Value>) -> Value {
    solve_once(&mut Plain(solve), "/result".as_ref())
}

fn failure(code: FailureCode, message: &str, details: Value) -> WorkerResult<Value> {
    let (message, details) = (message.to_owned(), details.as_object().cloned());
    Err(WorkerFailure { code, message, details }.into())
}

#[test]
fn an_ordinary_failure_keeps_its_message() {
    assert_eq!(
        response(|| Err(WorkerError::operation_failed("singular")))["error"],
        json!({"code": "operation_failed", "message": "singular"})
    );
    assert_ne!(complaint(&response(|| Err(WorkerError::operation_failed("")))), "");
}

#[test]
fn a_converted_failure_keeps_its_code_and_details() {
    assert_eq!(
        response(|| failure(FailureCode::UnsupportedOperation, "sparse", json!({"n": 1})))["error"],
        json!({"code": "unsupported_operation", "message": "sparse", "details": {"n": 1}})
    );
}

#[test]
fn io_json_and_canonicalization_errors_convert() {
    assert_eq!(complaint(&response(|| Err(io::Error::other("disk full"))?)), "disk full");
    assert!(complaint(&response(|| Ok(serde_json::from_str("[")?))).contains("EOF"));
    assert!(complaint(&response(|| Ok(json::canonical(&f64::NAN)?.into()))).contains("NaN"));
}

#[test]
fn a_panic_in_any_role_becomes_a_failure_with_its_message() {
    assert_eq!(complaint(&response(|| panic!("literal"))), "panicked: literal");
    assert_eq!(complaint(&response(|| panic_any("owned".to_owned()))), "panicked: owned");
    assert!(complaint(&response(|| panic_any(7))).contains("not a string"));

    let mut evaluator = |_: &EvaluateRequest| panic!("judging");
    assert!(complaint(&judge(&mut evaluator, &[evaluate("/m".as_ref())])[1]).contains("judging"));
    let responses = converse("dataset_materializer", &[materialize("/o".as_ref())], |from, to| {
        serve_dataset_materializer_on(&mut |_: &MaterializeRequest| panic!("making"), from, to)
    });
    assert!(complaint(&responses[1]).contains("making"));
}

#[test]
fn a_panic_is_cut_after_8192_characters() {
    let kept = "é".repeat(8192);
    assert_eq!(complaint(&response(|| panic!("{kept}"))), format!("panicked: {kept}"));
    assert_eq!(complaint(&response(|| panic!("{kept}x"))), format!("panicked: {kept} [truncated]"));
}

#[test]
fn an_oversized_failure_becomes_a_short_internal_error() {
    let long = "x".repeat(MAX_LINE_BYTES);
    for (message, details) in [(&*long, Value::Null), ("short", json!({"trace": long}))] {
        let response = response(|| failure(FailureCode::OperationFailed, message, details.clone()));
        assert_eq!(outcome(&response), "internal_error");
        assert!(response.to_string().len() < 200);
    }
}

#[test]
fn an_end_before_shutdown_is_an_error() {
    let script = lines("implementation", &[]);
    for requests in ["", script.split_inclusive('\n').next().unwrap()] {
        let ending = serve_implementation_on(&mut Sum::default(), requests.as_bytes(), io::sink());
        assert!(matches!(ending, Err(ServeError::Frame(FrameError::EarlyEof))), "{ending:?}");
    }
}

#[test]
fn a_failed_stream_ends_serving_but_an_interrupted_read_does_not() {
    struct FailsOnce(Option<ErrorKind>);

    impl Read for FailsOnce {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            self.0.take().map_or(Ok(0), |kind| Err(kind.into()))
        }
    }

    let script = lines("implementation", &[]);
    let serve = |fault, room: &mut [u8]| {
        serve_implementation_on(
            &mut Sum::default(),
            FailsOnce(fault).chain(script.as_bytes()),
            room,
        )
    };
    serve(Some(ErrorKind::Interrupted), &mut [0; 1000]).unwrap();
    assert!(matches!(serve(Some(ErrorKind::Other), &mut [0; 1000]), Err(ServeError::Io(_))));
    assert!(matches!(serve(None, &mut [0; 10]), Err(ServeError::Io(_))));
}
