//! What a worker says when it cannot do what was asked.

use std::fmt;

use crate::ShapeError;
use crate::declare::{record, words};
use crate::json::Object;

words! {
    /// The kind of a worker's failure.
    pub enum FailureCode {
        /// The request is ill-formed or out of order.
        InvalidRequest = "invalid_request",
        /// The worker does not offer this method or protocol version.
        UnsupportedOperation = "unsupported_operation",
        /// The benchmark's own code failed.
        OperationFailed = "operation_failed",
        /// The worker's plumbing failed, or the real failure was too long to send.
        InternalError = "internal_error",
        /// The configuration does not apply. Only from a worker that offers `skip`.
        NotApplicable = "not_applicable",
    }
}

record! {
    /// The `error` of a response with `"ok": false`.
    pub struct WorkerFailure {
        code: FailureCode,
        /// Never empty.
        message: String where nonempty,
    }
    optional {
        details: Object,
    }
}

fn nonempty(message: &str) -> Result<(), ShapeError> {
    if message.is_empty() {
        return Err(ShapeError::invalid("it is empty; say what went wrong"));
    }
    Ok(())
}

impl fmt::Display for WorkerFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for WorkerFailure {}
