//! The folders that workers see. They lie in the system's temporary folder, outside the store.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, ensure};

use nix::unistd::{AccessFlags, access};

use crate::system::{private_folder, remove_tree};

pub struct Scratch {
    root: PathBuf,
    next: AtomicU64,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let parent = std::env::temp_dir();
        let make = || -> Result<PathBuf> {
            let parent = parent.canonicalize()?;
            ensure!(parent.to_str().is_some(), "its path is not UTF-8");
            let owner_only = std::os::unix::fs::PermissionsExt::from_mode(0o700);
            Ok(tempfile::Builder::new()
                .prefix("metewand-")
                .permissions(owner_only)
                .tempdir_in(parent)?
                .keep())
        };
        let root = make().with_context(|| {
            format!("cannot make a scratch folder in {}; set TMPDIR to another", parent.display())
        })?;
        Ok(Self { root, next: AtomicU64::new(0) })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The user's cache, or for one who has no writable home, a folder that lasts for this run.
    pub fn cache(&self) -> Result<PathBuf> {
        let variable =
            |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let cache = variable("XDG_CACHE_HOME")
            .or_else(|| Some(variable("HOME")?.join(".cache")))
            .map(|cache| cache.join("metewand"));
        let usable = cache.filter(|cache| {
            private_folder(cache).is_ok() && access(cache, AccessFlags::W_OK).is_ok()
        });
        usable.map_or_else(|| self.folder("cache"), |cache| Ok(cache.canonicalize()?))
    }

    /// The place for the sources of the worker at this key of the manifest.
    pub fn sources(&self, worker: &crate::manifest::Key) -> PathBuf {
        self.root.join("sources").join(crate::record::short_id(&worker.parts()))
    }

    /// A new, empty folder.
    pub fn folder(&self, purpose: &str) -> Result<PathBuf> {
        let dir = self.name(&self.root, purpose);
        private_folder(&dir)?;
        Ok(dir)
    }

    /// A path in `parent` that this run has not used before, so no worker has anything cached under it.
    pub fn name(&self, parent: &Path, purpose: &str) -> PathBuf {
        parent.join(format!("{purpose}-{}", self.next.fetch_add(1, Ordering::Relaxed)))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // No result depends on it, and the system clears its temporary folder.
        let _ = remove_tree(&self.root);
    }
}
