//! A private copy of the database, for a reader that cannot take part in SQLite's locking.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

use super::database::{DATABASE, LOG};

const TRIES: usize = 50;
/// The header of a write-ahead log, which changes whenever the log starts over.
const LOG_HEADER_SIZE: u64 = 32;

/// A new folder with the database of `dir` and its log, as they were at one commit.
///
/// A writer changes the database only by copying pages from the log, which only grows until it
/// starts over. So if that did not happen meanwhile, the log that is copied second has every page
/// that changed while the database was copied.
pub fn take(dir: &Path) -> Result<TempDir> {
    let failed = || {
        let temporary = std::env::temp_dir();
        format!("cannot copy {DATABASE} to {}; TMPDIR can name another folder", temporary.display())
    };
    for _ in 0..TRIES {
        let copy = tempfile::tempdir().with_context(failed)?;
        let before = version(dir)?;
        for name in [DATABASE, LOG] {
            if let Some(mut from) = open_if_present(&dir.join(name))? {
                File::create(copy.path().join(name))
                    .and_then(|mut to| io::copy(&mut from, &mut to))
                    .map(drop)
                    .or_else(unless_removed)
                    .with_context(failed)?;
            }
        }
        if version(dir)? == before {
            return Ok(copy);
        }
    }
    bail!("a run changes {DATABASE} faster than it can be copied. Try again once the run has ended")
}

/// The log's header or, without one, the database's size and time. Opening a file has NFS ask the
/// server about it.
fn version(dir: &Path) -> io::Result<impl PartialEq> {
    let mut header = Vec::new();
    if let Some(log) = open_if_present(&dir.join(LOG))? {
        log.take(LOG_HEADER_SIZE).read_to_end(&mut header).map(drop).or_else(unless_removed)?;
    }
    let database = File::open(dir.join(DATABASE))?.metadata()?;
    let stamp = header.is_empty().then_some((database.len(), database.modified()?));
    Ok((header, stamp))
}

fn open_if_present(path: &Path) -> io::Result<Option<File>> {
    File::open(path).map(Some).or_else(|error| unless_removed(error).map(|()| None))
}

/// A writer removes its log as it ends, which on NFS fails the reads of other hosts.
fn unless_removed(error: io::Error) -> io::Result<()> {
    let is_gone = matches!(error.kind(), ErrorKind::NotFound | ErrorKind::StaleNetworkFileHandle);
    if is_gone { Ok(()) } else { Err(error) }
}
