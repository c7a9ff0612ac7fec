//! Tells that something in a folder has changed, without reading a file.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use metewand_protocol::Digest;
use sha2::{Digest as _, Sha256};
use walkdir::{DirEntry, WalkDir};

use crate::manifest::is_clutter;

/// A digest of the name, size, time and inode of each file below `path`, apart from caches and
/// the folder `except`. Change times stay out: an installer that links one file into many
/// environments moves them in all.
pub fn tree_stamp(path: &Path, except: &Path) -> Digest {
    let is_wanted = |entry: &DirEntry| {
        entry.depth() == 0
            || (entry.path() != except && !is_clutter(entry, entry.file_name() == ".libs"))
    };
    let files = WalkDir::new(path)
        .follow_links(true)
        .into_iter()
        .filter_entry(is_wanted)
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    let stamps = files.filter_map(|entry| {
        let metadata = entry.metadata().ok()?;
        let numbers = [
            metadata.size(),
            metadata.mtime() as u64,
            metadata.mtime_nsec() as u64,
            metadata.ino(),
        ];
        Some(
            Sha256::new_with_prefix(numbers.map(u64::to_le_bytes).as_flattened())
                .chain_update(entry.path().as_os_str().as_bytes())
                .finalize(),
        )
    });
    // Folders list their entries in any order.
    stamps
        .fold([0; 32], |all: [u8; 32], stamp| std::array::from_fn(|byte| all[byte] ^ stamp[byte]))
        .into()
}
