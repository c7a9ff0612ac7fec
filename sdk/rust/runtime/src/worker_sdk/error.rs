//! What ends a request, and what ends serving.

use std::{fmt, io};

use metewand_protocol::json::JsonError;
use metewand_protocol::{EnvelopeError, FailureCode, FrameError, PathError, WorkerFailure};

/// What a callback returns.
pub type WorkerResult<T> = Result<T, WorkerError>;

/// A callback's failure, which the host gets as the response. Serving goes on.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error(transparent)]
pub struct WorkerError(#[from] pub(super) WorkerFailure);

impl WorkerError {
    /// An ordinary failure of the benchmark's own code.
    pub fn operation_failed(message: impl fmt::Display) -> Self {
        Self::new(FailureCode::OperationFailed, message)
    }

    /// The failure as it goes on the wire.
    pub fn failure(&self) -> &WorkerFailure {
        &self.0
    }

    /// A failure with another code.
    pub fn new(code: FailureCode, message: impl fmt::Display) -> Self {
        Self(WorkerFailure { code, message: message.to_string(), details: None })
    }
}

macro_rules! operation_failed_from {
    ($($error:ty),*) => {$(
        impl From<$error> for WorkerError {
            fn from(error: $error) -> Self {
                Self::operation_failed(error)
            }
        }
    )*};
}

operation_failed_from!(io::Error, serde_json::Error, JsonError, EnvelopeError, PathError);

/// Why serving ended before `shutdown`.
#[derive(thiserror::Error)]
pub enum ServeError {
    /// An inherited descriptor is missing or of no use.
    #[error("{variable} {fault}; a worker is started by `metewand host run`")]
    Descriptor {
        /// The variable that should name it.
        variable: &'static str,
        /// What is wrong with it.
        fault: &'static str,
    },
    /// A request cannot be matched to a response, or the requests ended early.
    #[error("the conversation with the host cannot go on: {0}")]
    Frame(#[from] FrameError),
    /// A pipe failed.
    #[error("a pipe to the host failed: {0}")]
    Io(#[from] io::Error),
}

/// `main` prints the error that it returns in this form.
impl fmt::Debug for ServeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
