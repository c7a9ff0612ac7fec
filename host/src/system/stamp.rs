//! What the file system says about a file without its being read.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::Serialize;

/// The coarsest clock of a common file system, in seconds.
const CLOCK_STEP: i64 = 2;

/// It holds the change time, which no program can set back.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Stamp {
    device: u64,
    inode: u64,
    mode: u32,
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        Self {
            device: metadata.dev(),
            inode: metadata.ino(),
            mode: metadata.mode(),
            size: metadata.size(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

impl Stamp {
    /// Of the path itself, not of what a link points to.
    pub fn at(path: &std::path::Path) -> Option<Self> {
        path.symlink_metadata().ok().as_ref().map(Self::from)
    }

    /// Whether the file is old enough that any further write must give it another stamp.
    pub fn is_settled(&self) -> bool {
        SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .is_ok_and(|now| now.as_secs() as i64 - self.changed.0 > CLOCK_STEP)
    }

    pub fn gives_its_owner_all_rights(&self) -> bool {
        self.mode & 0o700 == 0o700
    }

    pub fn is_same_inode(&self, other: &Self) -> bool {
        (self.device, self.inode) == (other.device, other.inode)
    }

    /// Whether only the times differ.
    pub fn is_same_file(&self, other: &Self) -> bool {
        self.is_same_inode(other) && (self.mode, self.size) == (other.mode, other.size)
    }
}
