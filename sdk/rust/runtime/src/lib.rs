//! The two ends of a conversation over Metewand's worker protocol.
//!
//! [`worker_sdk`] is for writing workers. A [`WorkerSession`] is the host's end: it talks to one
//! worker through a [`LineChannel`].

mod channel;
mod error;
mod session;
pub mod worker_sdk;

pub use channel::{LineChannel, Reply};
pub use error::{ProtocolError, SessionError};
pub use session::WorkerSession;
