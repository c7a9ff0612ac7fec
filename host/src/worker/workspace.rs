//! The folders in which an implementation may leave files: its working folder and its `TMPDIR`.
//! They are put back as they were after each call, so that none finds the work of an earlier one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::system::{Stamp, Touch, Watcher, remove_tree};

/// Up to this many entries, listing them after each call costs less than setting up notifications.
const MOST_UNWATCHED: usize = 64;

/// Each file with its stamp, and each folder with none.
pub type Contents = BTreeMap<PathBuf, Option<Stamp>>;

pub struct Workspace {
    roots: Vec<PathBuf>,
    baseline: Contents,
    watcher: Option<Watcher>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Leftovers {
    None,
    Removed,
    /// A file that was meant to stay has changed, so only a new process can start clean.
    Irreversible,
}

impl Workspace {
    pub fn new(roots: Vec<PathBuf>) -> Self {
        Self { roots, baseline: Contents::new(), watcher: None }
    }

    /// Takes what is there now as meant to stay, and gives whether anything was new.
    pub fn keep(&mut self) -> bool {
        let now = self.may_have_changed().then(|| self.contents());
        let Some(now) = now.filter(|now| *now != self.baseline) else { return false };
        self.watcher =
            (now.len() > MOST_UNWATCHED).then(|| Watcher::new(now.keys().map(PathBuf::as_path)));
        self.baseline = now;
        true
    }

    /// Removes what has been added since [`Self::keep`].
    pub fn restore(&mut self) -> Leftovers {
        if !self.may_have_changed() {
            return Leftovers::None;
        }
        let now = self.contents();
        let mut added = now.keys().filter(|path| !self.baseline.contains_key(*path));
        let is_intact = self.baseline.iter().all(|(path, stamp)| now.get(path) == Some(stamp));
        match is_intact && added.all(|path| remove_tree(path).is_ok()) {
            false => Leftovers::Irreversible,
            true if now.len() == self.baseline.len() => Leftovers::None,
            true => Leftovers::Removed,
        }
    }

    fn may_have_changed(&mut self) -> bool {
        self.watcher.as_mut().is_none_or(|watcher| {
            !watcher.is_complete() || watcher.touched().values().any(|it| *it > Touch::Handled)
        })
    }

    fn contents(&self) -> Contents {
        self.roots.iter().flat_map(|root| contents(root)).collect()
    }
}

/// Python's compiled modules are left out, so they stay as for a user who runs a script twice.
pub fn contents(root: &Path) -> Contents {
    let is_compiled_python = |path: &Path| {
        path.ends_with("__pycache__")
            || (path.extension().is_some_and(|extension| extension == "pyc")
                && path.parent().is_some_and(|folder| folder.ends_with("__pycache__")))
    };
    let entries = WalkDir::new(root).into_iter().flatten();
    let stamped = entries.filter(|entry| !is_compiled_python(entry.path())).map(|entry| {
        let stamp = (!entry.file_type().is_dir()).then(|| Stamp::at(entry.path())).flatten();
        (entry.into_path(), stamp)
    });
    stamped.collect()
}
