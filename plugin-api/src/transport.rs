//! A transport carries lines to a worker and back, and frames them.

use std::collections::BTreeMap;
use std::os::fd::{BorrowedFd, OwnedFd, RawFd};

use abi_stable::StableAbi;
use serde::{Deserialize, Serialize};

use crate::Result;

pub trait Transport: Send + Sync {
    /// The host's end for one worker, and what the launcher must give that worker.
    fn open(&self) -> Result<(Box<dyn Channel>, Attachment)>;
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Attachment {
    /// Each descriptor with its number in the worker. 0 and 1 replace standard input and output.
    #[serde(skip)]
    pub descriptors: Vec<(RawFd, OwnedFd)>,
    pub variables: BTreeMap<String, String>,
}

/// `send` and `receive` run inside timed intervals, so they should do little.
pub trait Channel: Send {
    /// Asked once. The descriptors stay open as long as the channel lives.
    fn descriptors(&self) -> ChannelDescriptors<'_>;

    /// Takes as many of `bytes` as it can without waiting. The host offers the rest when
    /// `request` is writable. A worker that is gone takes them all: its exit tells the story.
    fn send(&mut self, bytes: &[u8]) -> Result<usize>;

    /// What has arrived, without waiting.
    fn receive(&mut self) -> Result<Received>;
}

#[derive(Clone, Copy)]
pub struct ChannelDescriptors<'a> {
    /// Readable when `receive` has something to do.
    pub reply: BorrowedFd<'a>,
    /// Writable when `send` can take more.
    pub request: BorrowedFd<'a>,
}

#[derive(Debug, PartialEq)]
pub enum Received {
    /// No whole line yet.
    Nothing,
    /// A line without its newline, and whether more bytes came after it.
    Line {
        line: Vec<u8>,
        more: bool,
    },
    /// The worker closed its end between two lines.
    Closed,
    Fault(FramingFault),
}

/// The worker's fault, not the transport's.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, StableAbi)]
pub enum FramingFault {
    OversizedLine,
    /// The worker closed its end inside a line.
    EarlyEof,
}
