//! Tells that something in a folder has changed, without reading a file.

use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use metewand_protocol::Digest;
use sha2::{Digest as _, Sha256};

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
    let mut walk = Walk { except, reach, entered: Vec::new(), stamp: [0; 32] };
    match path.metadata() {
        Ok(metadata) if metadata.is_dir() => walk.folder(path, &metadata),
        Ok(metadata) => walk.file(path, &metadata),
        Err(_) => {}
    }
    walk.stamp.into()
}

/// Every run makes this walk over tens of thousands of files. Asking about each through its open
/// folder, which `walkdir` does not, saves looking up its whole path.
struct Walk<'a> {
    except: &'a Path,
    reach: Reach,
    /// The folders that lead here, since a link may lead back to one.
    entered: Vec<(u64, u64)>,
    stamp: [u8; 32],
}

impl Walk<'_> {
    fn folder(&mut self, folder: &Path, metadata: &Metadata) {
        if self.entered.contains(&(metadata.dev(), metadata.ino())) {
            return;
        }
        self.entered.push((metadata.dev(), metadata.ino()));
        let counts_all = self.reach != Reach::Modules
            || (self.entered.len() > 1 && folder.join("__init__.py").exists());
        for entry in folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.file_name() != "__pycache__")
        {
            let path = entry.path();
            let Ok(metadata) = entry
                .metadata()
                .and_then(|own| if own.is_symlink() { path.metadata() } else { Ok(own) })
            else {
                continue;
            };
            if self.reach != Reach::Everything
                && (path == self.except || is_clutter(&path, metadata.is_dir(), false))
            {
                continue;
            }
            if metadata.is_dir() {
                self.folder(&path, &metadata);
            } else if metadata.is_file() && (counts_all || is_module(&path)) {
                self.file(&path, &metadata);
            }
        }
        self.entered.pop();
    }

    fn file(&mut self, path: &Path, metadata: &Metadata) {
        let changed =
            if metadata.nlink() == 1 { [metadata.ctime(), metadata.ctime_nsec()] } else { [0; 2] };
        let numbers = [
            changed[0],
            changed[1],
            metadata.mtime(),
            metadata.mtime_nsec(),
            metadata.size() as i64,
            metadata.ino() as i64,
        ];
        let stamp = Sha256::new_with_prefix(numbers.map(i64::to_le_bytes).as_flattened())
            .chain_update(path.as_os_str().as_bytes())
            .finalize();
        // Folders list their entries in any order.
        self.stamp.iter_mut().zip(stamp).for_each(|(all, byte)| *all ^= byte);
    }
}

fn is_module(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        ["py", "so", "R", "r", "rdb"].iter().any(|known| extension == *known)
    })
}
