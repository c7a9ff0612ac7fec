//! A store that holds only what others need to start measuring: sources, builds and datasets.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::{Context, Result};
use metewand_protocol::Digest;

use super::payloads::FOLDER;
use super::{DATABASE, Memo, Store};
use crate::record::Dataset;

impl Store {
    /// Makes such a store in `dir`, with the payloads `files` and the datasets of `recipes`.
    /// Large payloads are links to ours.
    pub fn seed(&self, dir: &Path, files: &[Digest], recipes: &[Digest]) -> Result<()> {
        let seed = Self::create(dir)?;
        fs::create_dir_all(dir.join(FOLDER))?;
        let mut files = files.to_vec();
        for &recipe in recipes {
            let Some(dataset) = self.recall::<Dataset>(Memo::Dataset, recipe)? else { continue };
            files.extend(dataset.files.values().map(|file| file.sha256));
            seed.remember(Memo::Dataset, recipe, &dataset)?;
        }
        for digest in files {
            match self.payload_path(digest).canonicalize() {
                _ if seed.has_payload(digest)? => {}
                Ok(file) => symlink(file, seed.payload_path(digest))?,
                Err(_) => drop(seed.keep_bytes(&self.payload(digest)?)?),
            }
        }
        seed.commit()
    }

    /// [`Self::create`], starting from a copy of the seed in `seed` if there is no store yet.
    /// It is for a Slurm task, whose earlier start on another node has ended.
    pub fn create_from(seed: &Path, dir: &Path) -> Result<Self> {
        let copy = || -> std::io::Result<()> {
            let partial = tempfile::tempdir_in(dir.parent().unwrap_or(dir))?;
            fs::copy(seed.join(DATABASE), partial.path().join(DATABASE))?;
            fs::create_dir(partial.path().join(FOLDER))?;
            for link in seed.join(FOLDER).read_dir()? {
                let link = link?;
                symlink(
                    link.path().read_link()?,
                    partial.path().join(FOLDER).join(link.file_name()),
                )?;
            }
            fs::rename(partial.path(), dir)
        };
        if !dir.exists() {
            copy().with_context(|| format!("cannot make {}", dir.display()))?;
        }
        super::lock::remove_markers(dir)?;
        Self::create(dir)
    }
}
