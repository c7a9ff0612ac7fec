//! The files that a worker has been seen to use as it ran: shared libraries, and the inputs that it
//! tells of. No reading of its sources beforehand finds them all. Each `key` here is the worker's
//! identity apart from them.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::Result;
use metewand_protocol::Digest;

use super::installed::Installed;
use crate::record::{SeenStamps, identity};
use crate::store::{Memo, Store};
use crate::system::{Reach, tree_stamp};
use crate::worker::{Blueprint, mask_path, unmask_path};

/// Workers that differ only in their parameters share one record, and jobs add to it at once.
static RECORDING: Mutex<()> = Mutex::new(());

/// They change by themselves.
const KERNELS_OWN: [&str; 2] = ["/proc", "/sys"];

/// Looks at each anew, and gives what belongs in the worker's identity.
pub fn changed(key: Digest, store: &Store) -> Result<Installed> {
    let mut seen: SeenStamps = store.recall(Memo::SeenFiles, key)?.unwrap_or_default();
    let before = seen.changed.clone();
    for (path, then) in &mut seen.loaded {
        let now = stamp(unmask_path(path).as_ref());
        if std::mem::replace(then, now) != now {
            seen.changed.insert(path.clone(), now);
        }
    }
    if seen.changed != before {
        store.remember(Memo::SeenFiles, key, &seen)?;
    }
    Ok(seen.changed)
}

/// One that has changed `since` may not be what was loaded, and matches no stamp.
pub fn as_loaded(path: &Path, since: SystemTime) -> Digest {
    let path = &PathBuf::from(unmask_path(&path.to_string_lossy()));
    let is_older = path.symlink_metadata().is_ok_and(|file| {
        let changed = Duration::new(file.ctime() as u64, file.ctime_nsec() as u32);
        since.duration_since(UNIX_EPOCH).is_ok_and(|since| changed <= since)
    });
    if is_older || !path.exists() { stamp(path) } else { SeenStamps::in_doubt() }
}

/// `since` is when the process that used them began.
pub fn add(
    worker: &Blueprint,
    used: impl Iterator<Item = PathBuf>,
    since: SystemTime,
    store: &Store,
) -> Result<()> {
    let mut used = used.peekable();
    if used.peek().is_none() {
        return Ok(());
    }
    let key = worker.pin.seen_files_key;
    let _alone = RECORDING.lock().unwrap_or_else(PoisonError::into_inner);
    let mut seen: SeenStamps = store.recall(Memo::SeenFiles, key)?.unwrap_or_default();
    let known = seen.loaded.len();
    for file in used.filter(|path| can_be_an_input(path)) {
        // An upgrade may leave this file be, and point the name that was loaded at another.
        for path in links_to(&file).chain([file.clone()]) {
            let name = mask_path(&path.to_string_lossy(), worker.declared);
            seen.loaded.entry(name).or_insert_with(|| as_loaded(&path, since));
        }
    }
    if seen.loaded.len() > known { store.remember(Memo::SeenFiles, key, &seen) } else { Ok(()) }
}

/// A file that was looked for in vain is one too.
fn can_be_an_input(path: &Path) -> bool {
    !KERNELS_OWN.iter().any(|folder| path.starts_with(folder))
        && path.metadata().map_or(true, |file| file.is_file() || file.is_dir())
}

/// `libx.so.1` and `libx.so`, if they are beside `libx.so.1.2`.
fn links_to(library: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let shorter = |path: &PathBuf| {
        path.extension().is_some_and(|last| last != "so").then(|| path.with_extension(""))
    };
    std::iter::successors(Some(library.to_owned()), shorter)
        .skip(1)
        .filter(|path| path.is_symlink())
}

/// Of a folder, only its list of names was used. Any Python process may add compiled modules to it.
fn stamp(path: &Path) -> Digest {
    match path.read_dir() {
        Ok(entries) => {
            let names = entries.flatten().map(|entry| entry.file_name());
            identity(&BTreeSet::from_iter(names.filter(|name| name != "__pycache__")))
        }
        Err(_) => tree_stamp(path, Path::new(""), Reach::Everything),
    }
}
