//! A job's private copy of a dataset, guarded so that no attempt meets another's changes.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use metewand_protocol::Digest;

use crate::record::Dataset;
use crate::store::Store;
use crate::system::{Stamp, Touch, Watcher, is_open_for_writing, remove_tree};

pub struct WorkingCopy {
    pub dataset: Arc<Dataset>,
    pub dir: PathBuf,
    entries: Vec<Entry>,
    watcher: Watcher,
    /// Files that a worker holds open for writing. A write through a mapping raises no event,
    /// so these are read in full at every check.
    exposed: BTreeSet<usize>,
}

struct Entry {
    path: PathBuf,
    stamp: Option<Stamp>,
    /// None for a folder.
    digest: Option<Digest>,
}

impl WorkingCopy {
    pub fn new(dataset: Arc<Dataset>, dir: PathBuf, store: &Store) -> Result<Self> {
        store.check_out(&dataset.files, &dir)?;
        let folders: BTreeSet<_> =
            dataset.files.keys().flat_map(|name| Path::new(name).ancestors().skip(1)).collect();
        let files = dataset.files.iter().map(|(name, file)| (Path::new(name), Some(file.sha256)));
        let entries: Vec<_> = files
            .chain(folders.into_iter().map(|folder| (folder, None)))
            .map(|(name, digest)| Entry {
                stamp: Stamp::at(&dir.join(name)),
                path: dir.join(name),
                digest,
            })
            .collect();
        let watcher = Watcher::new(entries.iter().map(|entry| entry.path.as_path()));
        Ok(Self { dataset, dir, entries, watcher, exposed: BTreeSet::new() })
    }

    /// What was done to the copy, as in "altered `x.npy`". Only what a worker has touched is looked at.
    pub fn altered(&mut self) -> Option<String> {
        let mut touched = self.watcher.touched();
        for index in std::mem::take(&mut self.exposed) {
            touched
                .entry(index)
                .and_modify(|touch| *touch = Touch::MaybeWritten.max(*touch))
                .or_insert(Touch::MaybeWritten);
        }
        if touched.is_empty() {
            return None;
        }
        let mut altered = touched.into_iter().find(|&(index, touch)| !self.is_intact(index, touch));
        // Our own looking raised events too. Anything worse than that came from a worker.
        for (index, touch) in self.watcher.touched() {
            match touch {
                Touch::Handled => {}
                Touch::MaybeWritten => drop(self.exposed.insert(index)),
                Touch::Written => altered = altered.or(Some((index, touch))),
            }
        }
        Some(self.describe(&self.entries[altered?.0]))
    }

    fn describe(&self, entry: &Entry) -> String {
        let name = |path: &Path| path.strip_prefix(&self.dir).unwrap_or(path).display().to_string();
        if entry.digest.is_some() {
            let verb = if entry.path.exists() { "changed" } else { "removed" };
            return format!("{verb} `{}`", name(&entry.path));
        }
        let known: BTreeSet<_> = self.entries.iter().map(|entry| &entry.path).collect();
        let found = std::fs::read_dir(&entry.path).into_iter().flatten().flatten();
        match found.map(|it| it.path()).filter(|path| !known.contains(path)).min() {
            Some(added) => format!("added `{}`", name(&added)),
            None => format!("changed the folder `./{}`, or kept a file there", name(&entry.path)),
        }
    }

    fn is_intact(&mut self, index: usize, touch: Touch) -> bool {
        let entry = &mut self.entries[index];
        let now = Stamp::at(&entry.path);
        let Some(digest) = entry.digest else {
            return touch != Touch::Written && now == entry.stamp;
        };
        if touch == Touch::Written
            || !now.zip(entry.stamp).is_some_and(|(now, before)| now.is_same_file(&before))
        {
            return false;
        }
        let is_exposed = File::open(&entry.path).map_or(true, is_open_for_writing);
        if is_exposed {
            self.exposed.insert(index);
        } else if touch == Touch::Handled && now == entry.stamp {
            return true;
        }
        entry.stamp = now;
        File::open(&entry.path).and_then(Digest::of_reader).is_ok_and(|(found, _)| found == digest)
    }
}

impl Drop for WorkingCopy {
    fn drop(&mut self) {
        // Whatever resists now goes with the rest of the scratch folder.
        let _ = remove_tree(&self.dir);
    }
}
