//! The shared libraries that a worker has been seen to load. No reading of its files beforehand
//! finds those that it opens as it runs, as every interpreter does.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use metewand_protocol::Digest;

use super::installed::Installed;
use crate::record::LoadedLibraries;
use crate::store::{Memo, Store};
use crate::system::{Reach, tree_stamp};

pub struct Libraries {
    /// The worker's identity apart from these.
    key: Digest,
    seen: Mutex<LoadedLibraries>,
}

impl Libraries {
    pub fn recall(key: Digest, store: &Store) -> Result<Self> {
        Ok(Self { key, seen: Mutex::new(store.recall(Memo::Libraries, key)?.unwrap_or_default()) })
    }

    /// Looks at each anew, and gives what belongs in the worker's identity.
    pub fn changed(key: Digest, store: &Store) -> Result<Installed> {
        let mut seen: LoadedLibraries = store.recall(Memo::Libraries, key)?.unwrap_or_default();
        let before = seen.changed.clone();
        for (path, then) in &mut seen.loaded {
            let now = stamp(Path::new(path));
            if std::mem::replace(then, now) != now {
                seen.changed.insert(path.clone(), now);
            }
        }
        if seen.changed != before {
            store.remember(Memo::Libraries, key, &seen)?;
        }
        Ok(seen.changed)
    }

    pub fn stamp(path: &str) -> Digest {
        stamp(Path::new(path))
    }

    pub fn add(&self, loaded: impl Iterator<Item = PathBuf>, store: &Store) -> Result<()> {
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let known = seen.loaded.len();
        for path in loaded.filter(|path| path.is_file()) {
            seen.loaded.entry(path.to_string_lossy().into_owned()).or_insert_with(|| stamp(&path));
            // An upgrade may leave this file be, and point the name that was loaded at another.
            seen.loaded.extend(
                links_to(&path)
                    .map(|link| (link.to_string_lossy().into_owned(), stamp(&link)))
                    .collect::<Vec<_>>(),
            );
        }
        if seen.loaded.len() > known {
            store.remember(Memo::Libraries, self.key, &*seen)
        } else {
            Ok(())
        }
    }
}

/// `libx.so.1` and `libx.so`, if they are beside `libx.so.1.2`.
fn links_to(library: &Path) -> impl Iterator<Item = PathBuf> {
    let shorter = |path: &PathBuf| {
        path.extension().is_some_and(|last| last != "so").then(|| path.with_extension(""))
    };
    std::iter::successors(Some(library.to_owned()), shorter)
        .skip(1)
        .filter(|path| path.is_symlink())
}

fn stamp(path: &Path) -> Digest {
    tree_stamp(path, Path::new(""), Reach::Everything)
}
