//! Tells that something in a folder has changed, without reading a file.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use metewand_protocol::Digest;
use sha2::{Digest as _, Sha256};
use walkdir::{DirEntry, WalkDir};

use crate::manifest::is_clutter;

/// Which files of a folder count.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// All of an installed package.
    Everything,
    /// A project's files, without what tools leave among them.
    Project,
    /// Of those, only what can be imported, as a project's notes and results may change freely.
    Modules,
}

/// A digest of the name, size, times and inode of each file below `path`, apart from the folder
/// `except`. The change time of a file with several names stays out: an installer that links one
/// file into many environments moves it in all.
pub fn tree_stamp(path: &Path, except: &Path, reach: Reach) -> Digest {
    let is_entered = |entry: &DirEntry| match reach {
        _ if entry.depth() == 0 => true,
        Reach::Everything => entry.file_name() != "__pycache__",
        Reach::Project | Reach::Modules => entry.path() != except && !is_clutter(entry, false),
    };
    let is_counted = |entry: &DirEntry| {
        let is_module = || {
            entry.path().extension().is_some_and(|extension| {
                ["py", "so", "R", "r", "rdb"].iter().any(|known| extension == *known)
            })
        };
        let is_in_package =
            || entry.depth() > 1 && entry.path().with_file_name("__init__.py").exists();
        entry.file_type().is_file()
            && (reach != Reach::Modules || entry.depth() == 0 || is_module() || is_in_package())
    };
    let files = WalkDir::new(path)
        .follow_links(true)
        .into_iter()
        .filter_entry(is_entered)
        .flatten()
        .filter(is_counted);
    let stamps = files.filter_map(|entry| {
        let metadata = entry.metadata().ok()?;
        let changed =
            metadata.ctime().wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec());
        let numbers = [
            if metadata.nlink() == 1 { changed as u64 } else { 0 },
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
