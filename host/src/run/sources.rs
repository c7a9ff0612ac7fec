//! A job's private copy of one worker's files.

use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use super::Run;
use crate::system::Stamp;
use crate::worker::{Blueprint, Folder, lay_out};

pub struct Sources {
    root: Folder,
    /// The manifest's place in it, where the worker starts.
    pub working_dir: PathBuf,
    stamps: Vec<(PathBuf, Option<Stamp>)>,
}

impl Sources {
    /// `last` serves again only if no process has left its mark there: a cache beside the
    /// sources would make the next cold start a warm one.
    pub fn pristine(last: Option<Self>, blueprint: &Blueprint, run: &Run) -> Result<Self> {
        if let Some(last) = last.filter(|last| last.stamps == stamps(&last.root.0)) {
            return Ok(last);
        }
        let root = Folder(run.scratch.folder("sources")?);
        let files =
            blueprint.pin.definition.built.as_ref().unwrap_or(&blueprint.pin.definition.sources);
        let working_dir = lay_out(files, &run.benchmark().dir, &root.0, run.store)?;
        Ok(Self { stamps: stamps(&root.0), root, working_dir })
    }
}

/// Python's compiled modules may stay, as they would for a user who runs the script twice.
fn stamps(root: &Path) -> Vec<(PathBuf, Option<Stamp>)> {
    let entries = WalkDir::new(root)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "__pycache__");
    entries
        .flatten()
        .map(|entry| {
            (
                entry.path().to_owned(),
                Stamp::at(entry.path()).filter(|_| !entry.file_type().is_dir()),
            )
        })
        .collect()
}
