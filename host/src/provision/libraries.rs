//! The shared libraries that a worker has been seen to load. No reading of its files beforehand
//! finds those that it opens as it runs, as every interpreter does.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use metewand_protocol::Digest;
use serde::{Deserialize, Serialize};

use super::installed::Installed;
use crate::store::{Memo, Store};
use crate::system::{Reach, tree_stamp};

pub struct Libraries {
    /// The worker's identity apart from these.
    key: Digest,
    seen: Mutex<Seen>,
}

#[derive(Default, Deserialize, Serialize)]
struct Seen {
    /// Each library as it was when the worker's current results were measured.
    loaded: Installed,
    /// Those that have ever changed. They are part of the worker's identity; the others cannot
    /// be, since they become known only once it has run.
    changed: Installed,
}

impl Libraries {
    /// Also gives what belongs in the worker's identity.
    pub fn recall(key: Digest, store: &Store) -> Result<(Self, Installed)> {
        let mut seen: Seen = store.recall(Memo::Libraries, key)?.unwrap_or_default();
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
        let changed = seen.changed.clone();
        Ok((Self { key, seen: Mutex::new(seen) }, changed))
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
