//! A declared worker, pinned down at the start of a run: its program, variables and files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use metewand_protocol::{Digest, Role};

use super::Secrets;
use crate::manifest;
use crate::plugins::Adapters;
use crate::provision::Pin;
use crate::record::Tree;
use crate::store::Store;
use crate::system::private_folder;

pub const LAUNCH_ADVICE: &str = "The first word of `command` or `program` must be an executable for this machine: \
    one on the PATH, or a path relative to the manifest.";

pub struct Blueprint<'a> {
    pub declared: &'a manifest::Worker,
    pub adapters: &'a Adapters,
    pub pin: Pin,
    pub id: Digest,
    pub variables: BTreeMap<String, String>,
    pub secrets: Secrets,
    /// Folders that it has no business in.
    pub private: Vec<PathBuf>,
    /// The folder of the SDKs that the host carries.
    pub sdks: PathBuf,
    pub threads: usize,
    pub memory_limit: Option<u64>,
}

impl Blueprint<'_> {
    pub fn role(&self) -> Role {
        self.declared.role
    }
}

/// Copies `files` below `root`, and gives the manifest's place among them.
pub fn lay_out(files: &Tree, dir: &Path, root: &Path, store: &Store) -> Result<PathBuf> {
    let place = manifest_place(files, dir, root);
    private_folder(&place)?;
    store.check_out(files, &place)?;
    Ok(place)
}

/// The folder below `root` that stands for `dir`, to which the paths of `files` are relative.
pub fn manifest_place(files: &Tree, dir: &Path, root: &Path) -> PathBuf {
    // Sources such as `../shared/lib.py` need as many folders above as they climb.
    let climb = files
        .keys()
        .map(|name| name.split('/').filter(|part| *part == "..").count())
        .max()
        .unwrap_or(0);
    let mut names: Vec<_> = dir.iter().skip(1).collect();
    while names.len() < climb {
        names.insert(0, "_".as_ref());
    }
    names[names.len() - climb..].iter().fold(root.to_owned(), |path, name| path.join(name))
}
