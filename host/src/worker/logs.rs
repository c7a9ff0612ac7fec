//! Keeps the beginning and the end of a log, however much lies between.

use std::collections::VecDeque;
use std::os::fd::BorrowedFd;

use metewand_protocol::Role;
use nix::errno::Errno;

use super::Secrets;
use crate::record::{Log, Stream};

/// Bytes kept at each end.
const KEPT: usize = 16 << 10;
/// All that a pipe holds, so that one read empties it.
const CHUNK: usize = 64 << 10;

#[derive(Default)]
pub struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: u64,
    pub closed: bool,
}

impl Capture {
    /// Reads once without waiting, so that a flood cannot keep the host from its deadline.
    pub fn drain(&mut self, from: BorrowedFd) {
        let mut chunk = [0; CHUNK];
        match nix::unistd::read(from, &mut chunk) {
            Err(Errno::EAGAIN | Errno::EINTR) => {}
            Ok(0) | Err(_) => self.closed = true,
            Ok(count) => self.push(&chunk[..count]),
        }
    }

    fn push(&mut self, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(bytes.len().min(KEPT - self.head.len()));
        self.head.extend(head);
        self.tail.extend(rest);
        let excess = self.tail.len().saturating_sub(KEPT);
        self.tail.drain(..excess);
        self.dropped += excess as u64;
    }

    /// What was written since the last call, if anything.
    pub fn take(&mut self, role: Role, stream: Stream, secrets: &Secrets) -> Option<Log> {
        if self.head.is_empty() {
            return None;
        }
        let Self { mut head, mut tail, mut dropped, .. } =
            std::mem::replace(self, Self { closed: self.closed, ..Self::default() });
        if dropped == 0 {
            head.extend(tail.drain(..));
        }
        let text = |bytes: &[u8]| secrets.hide(&String::from_utf8_lossy(bytes));
        let (mut head, mut tail) = (text(&head), text(tail.make_contiguous()));
        if dropped > 0 {
            // A secret that the gap cuts in two would not have been recognized.
            let kept = head.len() + tail.len();
            head.truncate(head.floor_char_boundary(head.len().saturating_sub(secrets.longest())));
            tail.drain(..tail.ceil_char_boundary(secrets.longest()));
            dropped += (kept - head.len() - tail.len()) as u64;
        }
        Some(Log { role, stream, head, dropped_bytes: dropped, tail })
    }

    /// The last line with any text, which is where most languages name the error.
    pub fn last_line(&self) -> Option<String> {
        let head = if self.dropped == 0 { &self.head[..] } else { &[] };
        let bytes: Vec<_> = head.iter().chain(&self.tail).copied().collect();
        String::from_utf8_lossy(&bytes)
            .lines()
            .map(str::trim)
            .rfind(|line| !line.is_empty())
            .map(str::to_owned)
    }
}
