//! Waits on descriptors, for as long as a working plugin could take on a busy machine.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use crate::{Error, Result};

pub const PATIENCE: Duration = Duration::from_secs(10);

pub struct Deadline(Instant);

impl Deadline {
    pub fn start() -> Self {
        Self(Instant::now() + PATIENCE)
    }

    pub fn readable(&self, descriptor: impl AsFd, what: &str) -> Result<()> {
        self.wait(descriptor.as_fd(), PollFlags::POLLIN, what)
    }

    pub fn writable(&self, descriptor: impl AsFd, what: &str) -> Result<()> {
        self.wait(descriptor.as_fd(), PollFlags::POLLOUT, what)
    }

    fn wait(&self, descriptor: BorrowedFd, event: PollFlags, what: &str) -> Result<()> {
        while let Some(left) = self.0.checked_duration_since(Instant::now()) {
            let left = PollTimeout::try_from(left).map_err(Error::new)?;
            match poll(&mut [PollFd::new(descriptor, event)], left) {
                Ok(0) | Err(Errno::EINTR) => {}
                Ok(_) => return Ok(()),
                Err(error) => return Err(Error::new(error)),
            }
        }
        Err(Error::new(format!("waited {} seconds for {what}", PATIENCE.as_secs())))
    }
}

/// Reads until `end` has come, or the end of the file.
pub fn read_until(descriptor: impl AsFd, end: &str, what: &str) -> Result<String> {
    let (deadline, mut bytes, mut chunk) = (Deadline::start(), Vec::new(), [0; 1 << 14]);
    while !bytes.ends_with(end.as_bytes()) {
        deadline.readable(&descriptor, what)?;
        match nix::unistd::read(&descriptor, &mut chunk) {
            Ok(0) => break,
            Ok(count) => bytes.extend_from_slice(&chunk[..count]),
            Err(Errno::EAGAIN | Errno::EINTR) => {}
            Err(error) => return Err(io::Error::from(error).into()),
        }
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
