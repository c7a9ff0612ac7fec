//! Conversations over Metewand's worker protocol. A [`WorkerSession`] is the
//! host's end: it talks to one worker through a [`LineChannel`].

mod channel;
mod error;
mod session;

pub use channel::{LineChannel, Reply};
pub use error::{ProtocolError, SessionError};
pub use session::WorkerSession;
