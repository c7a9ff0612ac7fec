//! What a session needs from whatever carries its lines.

use metewand_protocol::FrameError;

/// Carries one request to a worker and waits for what comes back. Deadlines and
/// the clock belong here, so that encoding and parsing stay outside them.
pub trait LineChannel {
    /// A reason to stop waiting, such as a timeout or a broken transport.
    type Error: std::error::Error;

    /// Sends `request`, which ends in its newline, and waits for the next line.
    fn exchange(&mut self, request: &[u8]) -> Result<Reply, Self::Error>;
}

/// What came back for a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    Line {
        /// Without its newline.
        line: Vec<u8>,
        /// Whether further bytes had already arrived.
        more: bool,
    },
    /// The worker closed its end between lines.
    Closed,
    /// The bytes could not be split into a line.
    Fault(FrameError),
}
