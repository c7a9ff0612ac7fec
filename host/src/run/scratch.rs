//! The folders that workers see. They lie in the system's temporary folder, outside the store.

use std::fs::{DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, anyhow, ensure};
use nix::errno::Errno;
use nix::unistd::{AccessFlags, access};

use crate::record::{Phase, identity};
use crate::store::{Memo, Store};
use crate::system::{is_full, is_noexec, private_folder, remove_tree};
use crate::worker::Halt;

const PREFIX: &str = "metewand-scratch-";
/// The path of a socket has at most 107 bytes. Below a longer root, a worker's `TMPDIR` would
/// leave no room for the 32 of Python's `multiprocessing`.
const LONGEST_ROOT: usize = 44;
/// How programs and the loader say that a file may not be executed.
const REFUSALS_TO_EXECUTE: [&str; 3] =
    ["not executable", "Permission denied", "failed to map segment"];

pub struct Scratch {
    root: PathBuf,
    /// A link to `root` that has a shorter path, or else `root` itself.
    short_root: PathBuf,
    next: AtomicU64,
    _in_use: Option<File>,
}

impl Scratch {
    /// Also removes the folders that killed runs on this store have left.
    pub fn new(run_id: &str, store: &Store) -> Result<Self> {
        let parent = std::env::temp_dir();
        let unusable = || {
            format!("cannot make a scratch folder in {}; set TMPDIR to another", parent.display())
        };
        let root = parent.canonicalize().with_context(unusable)?.join(format!("{PREFIX}{run_id}"));
        ensure!(root.to_str().is_some(), "{}: its path is not UTF-8", unusable());
        if !store.is_writable() {
            // No worker will start, and a folder that is not on record would outlast a kill.
            return Ok(Self {
                short_root: root.clone(),
                root,
                next: AtomicU64::new(0),
                _in_use: None,
            });
        }
        let key = identity(&PREFIX);
        let mut folders: Vec<PathBuf> = store.recall(Memo::Scratch, key)?.unwrap_or_default();
        // One that resists, as its workers are still dying, is left for the next run.
        folders.retain(|folder| !remove_if_abandoned(folder));
        folders.push(root.clone());
        store.remember(Memo::Scratch, key, &folders)?;
        store.commit()?;
        DirBuilder::new().mode(0o700).create(&root).with_context(unusable)?;
        let in_use = File::open(&root).with_context(unusable)?;
        // Not every file system locks folders.
        let _ = in_use.try_lock();
        let link = short_link(&root);
        let is_linked = root.as_os_str().len() > LONGEST_ROOT && symlink(&root, &link).is_ok();
        let short_root = if is_linked { link } else { root.clone() };
        Ok(Self { root, short_root, next: AtomicU64::new(0), _in_use: Some(in_use) })
    }

    /// A worker that fails for want of room, descriptors or the right to execute is not to blame,
    /// and neither would the next be.
    pub fn unless_full(&self, halt: Halt) -> Halt {
        match halt {
            Halt::Fault(_) if is_full(&self.root) => anyhow!(
                "the disk of {} is full. Make room, or set TMPDIR to another",
                self.root.display()
            )
            .into(),
            Halt::Fault(fault)
                if REFUSALS_TO_EXECUTE.iter().any(|it| fault.message.as_ref().unwrap_or(&fault.reason).contains(it)) && is_noexec(&self.root) =>
            {
                anyhow!(
                    "{}\nWorkers run from {}, which is mounted `noexec`. Set TMPDIR to another folder",
                    fault.reason,
                    self.root.display()
                )
                .into()
            }
            // A worker that runs out of descriptors later may have leaked them itself.
            Halt::Fault(fault) if fault.phase == Phase::Launch && fault.message.as_ref().unwrap_or(&fault.reason).contains("Too many open files") => {
                anyhow::Error::from(std::io::Error::from(Errno::EMFILE)).context("cannot start a worker").into()
            }
            halt => halt,
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The shortest way to spell `path`, which lies in this folder.
    pub fn shortened(&self, path: &Path) -> PathBuf {
        self.short_root.join(path.strip_prefix(&self.root).unwrap_or(path))
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.root) || path.starts_with(&self.short_root)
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

/// Gives whether nothing of ours is there any more.
fn remove_if_abandoned(folder: &Path) -> bool {
    let is_ours = folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(PREFIX));
    let Some(opened) = File::open(folder).ok().filter(|_| is_ours) else { return true };
    // A copy of a store remembers the original's folder, which may be in use.
    opened.try_lock().is_ok() && remove(folder).is_ok()
}

fn short_link(root: &Path) -> PathBuf {
    Path::new("/tmp").join(root.file_name().unwrap_or_default())
}

fn remove(root: &Path) -> std::io::Result<()> {
    if short_link(root).read_link().is_ok_and(|target| target == root) {
        std::fs::remove_file(short_link(root))?;
    }
    remove_tree(root)
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // No result depends on it, and the system clears its temporary folder.
        let _ = remove(&self.root);
    }
}
