//! Version 1 of Metewand's worker protocol: the JSON domain, the framing, the
//! messages and the envelopes. The host and Rust workers share this code.
//!
//! ```
//! use metewand_protocol::{Message, ResetRequest, encode_request};
//!
//! let mut line = Vec::new();
//! encode_request("7", &ResetRequest {}, &mut line)?;
//! assert_eq!(line, b"{\"id\":\"7\",\"method\":\"reset\"}\n");
//!
//! let message = Message::decode(&line)?;
//! assert_eq!((message.id(), message.method()?), ("7", "reset"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod declare;
mod digest;
mod envelope;
mod failure;
mod framing;
mod handshake;
mod identity;
mod inventory;
pub mod json;
mod message;
mod path;
mod request;
mod response;
mod shape;

pub use digest::{Digest, DigestError};
pub use envelope::{DatasetManifest, EnvelopeError, MetricsEnvelope, ResultEnvelope};
pub use failure::{FailureCode, WorkerFailure};
pub use framing::{FrameError, LineBuffer, MAX_LINE_BYTES};
pub use handshake::{Capability, HelloRequest, HelloResponse, PROTOCOL_VERSION, Role, Sdk};
pub use identity::{IdentityError, ProblemContractId, WorkerId};
pub use inventory::{ByteOrder, FileEntry, Representation};
pub use message::{Message, Request, encode_failure, encode_request, encode_response};
pub use path::{PathError, RelativePath};
pub use request::{
    AdvanceRequest, ArgumentsRequest, CheckApplicabilityRequest, EvaluateRequest, ExecuteRequest,
    MaterializeRequest, PrepareRequest, RequestContext, ResetRequest, ReturnsRequest, SetupRequest,
    ShutdownRequest, SnapshotRequest, TrimRequest,
};
pub use response::{
    AdvanceResponse, Applicability, ArgumentsResponse, CheckApplicabilityResponse, EmptyResponse,
    EvaluateResponse, EvaluationVerdict, ExecuteResponse, ManifestRef, MaterializeResponse,
    ReturnsResponse, SnapshotResponse,
};
pub use shape::{Decode, ShapeError, ShapeFault};

/// The variable that names the descriptor from which a worker reads requests.
pub const READ_FD_VARIABLE: &str = "METEWAND_PROTOCOL_READ_FD";

/// The variable that names the descriptor to which a worker writes responses.
pub const WRITE_FD_VARIABLE: &str = "METEWAND_PROTOCOL_WRITE_FD";
