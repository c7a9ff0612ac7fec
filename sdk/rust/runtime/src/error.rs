//! The ways in which a request can go unanswered.

use metewand_protocol::{FrameError, PROTOCOL_VERSION, ShapeError, WorkerFailure, WorkerId};

/// Why a request did not succeed. Only after `Failure` and `Request` is the
/// conversation still in step; after the others, discard the worker.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SessionError<E> {
    #[error(transparent)]
    Channel(E),
    #[error("the worker closed its response channel without answering")]
    Closed,
    /// The worker answered with `"ok": false`.
    #[error(transparent)]
    Failure(WorkerFailure),
    /// Nothing was sent.
    #[error("the request cannot be sent: {0}")]
    Request(FrameError),
    #[error(transparent)]
    Protocol(#[from] ProtocolError),
}

/// How a worker broke the protocol.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProtocolError {
    #[error(transparent)]
    Frame(#[from] FrameError),
    #[error("the worker sent more than was asked for; write exactly one line for each request")]
    ExtraResponse,
    #[error("the response has the id {found:?}; repeat the request's id, {expected:?}")]
    MismatchedRequestId { expected: String, found: String },
    #[error("in the response to `{method}`, {error}")]
    InvalidResponse { method: &'static str, error: ShapeError },
    #[error("the worker chose protocol {0}, which was not offered; answer with {PROTOCOL_VERSION}")]
    UnsupportedProtocol(u64),
    #[error("the worker calls itself {found}; repeat the `worker_id` of `hello`, {expected}")]
    MismatchedWorkerId { expected: WorkerId, found: WorkerId },
    #[error("the worker offers the capability {0:?} twice; list it once")]
    RepeatedCapability(String),
    #[error("the implementation does not offer `one_shot`; add it to `capabilities`")]
    MissingOneShot,
    #[error(
        "the response's `observation_control` differs from the request's; \
         repeat it unchanged, and leave it out when the request has none"
    )]
    ControlNotEchoed,
}

impl ProtocolError {
    /// A stable name for the kind of fault.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Frame(error) => error.code(),
            Self::ExtraResponse => "extra_response",
            Self::MismatchedRequestId { .. } => "mismatched_request_id",
            Self::InvalidResponse { .. } => "invalid_response",
            Self::UnsupportedProtocol(_) => "unsupported_protocol",
            Self::MismatchedWorkerId { .. } => "mismatched_worker_id",
            Self::RepeatedCapability(_) => "repeated_capability",
            Self::MissingOneShot => "missing_one_shot",
            Self::ControlNotEchoed => "control_not_echoed",
        }
    }
}
