//! Copies a large file and hashes it, both at once.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::sync::mpsc::{Receiver, channel};

use metewand_protocol::Digest;

use super::platform;

/// Small enough that the hasher finds it in the processor's cache.
const BLOCK: u64 = 4 << 20;

/// The digest of what arrived in `to`, which must be open for reading too. With `durably`, that
/// is on the disk as well.
pub fn copy_and_hash(from: &File, size: u64, to: &File, durably: bool) -> io::Result<Digest> {
    let (progress, arrived) = channel();
    std::thread::scope(|scope| {
        let hasher = scope.spawn(|| {
            Digest::of_reader(io::BufReader::with_capacity(
                1 << 18,
                Follower { file: to, position: 0, end: 0, arrived },
            ))
        });
        let copy = move || {
            let mut copied = 0;
            // The kernel copies, or shares the blocks where the file system can.
            while let count @ 1.. = io::copy(&mut from.take(BLOCK.min(size - copied)), &mut &*to)? {
                if durably {
                    platform::start_writeback(to, copied, count);
                }
                copied += count;
                let _ = progress.send(copied);
            }
            drop(progress);
            if durably { to.sync_data() } else { Ok(()) }
        };
        copy()?;
        Ok(hasher.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?.0)
    })
}

/// Reads a file as far as it has been told that it is written.
struct Follower<'a> {
    file: &'a File,
    position: u64,
    end: u64,
    arrived: Receiver<u64>,
}

impl Read for Follower<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position == self.end {
            self.end = self.arrived.recv().unwrap_or(self.end);
        }
        let length = buffer.len().min((self.end - self.position) as usize);
        let count = self.file.read_at(&mut buffer[..length], self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}
