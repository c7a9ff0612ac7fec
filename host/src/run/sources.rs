//! A job's private copy of one worker's files.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::Run;
use crate::record::TreeFile;
use crate::worker::{Blueprint, Contents, Folder, STAND_IN, StandIns, contents, lay_out};

pub struct Sources {
    pub root: Folder,
    /// The manifest's place in it, where the worker starts.
    pub working_dir: PathBuf,
    pub stand_ins: Arc<StandIns>,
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
        let (definition, unlisted) = (&blueprint.pin.definition, &blueprint.pin.unlisted);
        let mut files = definition.built.as_ref().unwrap_or(&definition.sources).clone();
        if !unlisted.is_empty() {
            let (sha256, size_bytes) = (run.store.keep_bytes(STAND_IN)?, STAND_IN.len() as u64);
            let stand_in = || TreeFile { sha256, size_bytes, executable: true };
            files.extend(unlisted.iter().map(|name| (name.clone(), stand_in())));
        }
        let working_dir = lay_out(&files, &run.benchmark().dir, &root.0, run.store)?;
        let stand_ins = Arc::new(StandIns::watch(&working_dir, unlisted));
        Ok(Self { contents: contents(&root.0), root, working_dir, stand_ins })
    }
}
