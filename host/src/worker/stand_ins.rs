//! The files that take the place of unlisted ones in a worker's copy of its sources. A worker that
//! reads one fails, since it would otherwise go on without the real file's content.

use std::fs;
use std::path::{Path, PathBuf};

use metewand_protocol::Role;

use crate::record::{Failure, Fault, Phase};
use crate::system::ReadWatcher;

/// Not empty, or a read would go unseen and a test of the size would fail.
pub const STAND_IN: &[u8] = b"\n";

pub struct StandIns {
    place: PathBuf,
    names: Vec<String>,
    watcher: Option<ReadWatcher>,
}

impl StandIns {
    /// `names` are relative to `place`. Stand-ins that cannot be watched are removed.
    pub fn watch(place: &Path, names: &[String]) -> Self {
        let paths = || names.iter().map(|name| place.join(name));
        let watcher = (!names.is_empty()).then(|| ReadWatcher::new(paths())).flatten();
        paths().filter(|_| watcher.is_none()).for_each(|path| _ = fs::remove_file(path));
        Self { place: place.to_owned(), names: names.to_vec(), watcher }
    }

    /// Fails if one has been read since the last call.
    pub fn check(&self, role: Role, phase: Phase) -> Result<(), Fault> {
        let read = self.watcher.as_ref().and_then(ReadWatcher::first_read);
        let Some(name) = read.map(|position| &self.names[position]) else { return Ok(()) };
        // Its watch is spent. With the file gone, the next process gets a new copy of the sources.
        let _ = fs::remove_file(self.place.join(name));
        let deed = format!("read `{name}`, which is not listed under `sources`");
        Err(Fault::of(role, Failure::WorkerError, phase, deed).advice(
            "A worker gets only the files under its `sources`. List the file there, or move it if the worker must not find it.",
        ))
    }
}
