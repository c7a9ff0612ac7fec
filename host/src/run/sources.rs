//! A job's private copy of one worker's files.

use std::path::PathBuf;

use anyhow::Result;

use super::Run;
use crate::worker::{Blueprint, Contents, Folder, contents, lay_out};

pub struct Sources {
    pub root: Folder,
    /// The manifest's place in it, where the worker starts.
    pub working_dir: PathBuf,
    contents: Contents,
}

impl Sources {
    /// `last` serves again only if no process has left its mark there: a cache beside the
    /// sources would make the next cold start a warm one.
    pub fn pristine(last: Option<Self>, blueprint: &Blueprint, run: &Run) -> Result<Self> {
        if let Some(last) = last.filter(|last| last.contents == contents(&last.root.0)) {
            return Ok(last);
        }
        let root = Folder(run.scratch.folder("sources")?);
        let files =
            blueprint.pin.definition.built.as_ref().unwrap_or(&blueprint.pin.definition.sources);
        let working_dir = lay_out(files, &run.benchmark().dir, &root.0, run.store)?;
        Ok(Self { contents: contents(&root.0), root, working_dir })
    }
}
