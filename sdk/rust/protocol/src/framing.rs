//! Splits a byte stream into the lines that carry messages.

use std::io::{self, Read};

use crate::json::JsonError;

/// The longest line, counting its newline.
pub const MAX_LINE_BYTES: usize = 1 << 20;

const INITIAL_BYTES: usize = 4096;

/// Why some bytes are not a message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FrameError {
    #[error("a message is longer than {MAX_LINE_BYTES} bytes; put large data in files")]
    OversizedLine,
    #[error("the stream ended inside a message; end each message with a newline and flush it")]
    EarlyEof,
    #[error(transparent)]
    Json(#[from] JsonError),
    #[error("a line holds JSON that is not an object; write one object on each line")]
    NotAnObject,
    #[error("a message has no `id` that is a nonempty string; a response repeats its request's")]
    MissingId,
}

impl FrameError {
    /// A stable name for the kind of fault.
    pub fn code(&self) -> &'static str {
        match self {
            Self::OversizedLine => "oversized_line",
            Self::EarlyEof => "early_eof",
            Self::Json(error) => error.code(),
            Self::NotAnObject => "not_an_object",
            Self::MissingId => "missing_id",
        }
    }
}

/// Collects reads of any size and gives back whole lines.
///
/// Call [`next_line`](Self::next_line) until it gives `None`, then
/// [`fill`](Self::fill). If the stream ends there and the buffer is not
/// [empty](Self::is_empty), the fault is [`FrameError::EarlyEof`].
#[derive(Debug, Default)]
pub struct LineBuffer {
    /// Zeroed only as it grows. The pending bytes are `start..end`.
    bytes: Vec<u8>,
    start: usize,
    end: usize,
    /// How many pending bytes are known to hold no newline.
    scanned: usize,
}

impl LineBuffer {
    /// Reads once and returns the count, which is 0 at the end of the stream.
    /// Errors such as `WouldBlock` and `Interrupted` lose nothing.
    pub fn fill(&mut self, reader: &mut (impl Read + ?Sized)) -> io::Result<usize> {
        if self.start > 0 {
            self.bytes.copy_within(self.start..self.end, 0);
            self.end -= self.start;
            self.start = 0;
        }
        if self.end == self.bytes.len() {
            self.bytes.resize(INITIAL_BYTES.max(2 * self.end), 0);
        }
        let count = reader.read(&mut self.bytes[self.end..])?;
        self.end += count;
        Ok(count)
    }

    /// Takes the next complete line, without its newline. An oversized line is
    /// refused as soon as it cannot fit, and by every later call.
    pub fn next_line(&mut self) -> Result<Option<&[u8]>, FrameError> {
        let window = &self.bytes[self.start..self.end.min(self.start + MAX_LINE_BYTES)];
        match memchr::memchr(b'\n', &window[self.scanned..]) {
            Some(offset) => {
                let line = &window[..self.scanned + offset];
                self.start += line.len() + 1;
                self.scanned = 0;
                Ok(Some(line))
            }
            None if window.len() == MAX_LINE_BYTES => Err(FrameError::OversizedLine),
            None => {
                self.scanned = window.len();
                Ok(None)
            }
        }
    }

    /// Whether every byte that was read has been given out.
    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }
}
