//! A plugin's own failure. What is wrong with a worker's output is a [`crate::Finding`] instead.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub(crate) message: String,
    pub(crate) cause: Cause,
}

#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, abi_stable::StableAbi)]
pub enum Cause {
    Failure,
    Misconfiguration,
    Panic,
}

impl Error {
    pub fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), cause: Cause::Failure }
    }

    /// A mistake in what the manifest gave the plugin. The host shows it at its line.
    pub fn misconfigured(message: impl fmt::Display) -> Self {
        Self { cause: Cause::Misconfiguration, ..Self::new(message) }
    }

    pub fn is_misconfiguration(&self) -> bool {
        self.cause == Cause::Misconfiguration
    }

    pub fn is_panic(&self) -> bool {
        self.cause == Cause::Panic
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(error)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::new(error)
    }
}
