//! Bytes kept once by their digest: sources, datasets, results and logs.
//!
//! A small payload is a row, which shares its attempt's commit. A large one is a file, synced
//! before it gets its name, so that no name ever stands for half a payload.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{MutexGuard, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use metewand_protocol::{Digest, ResultEnvelope};
use rusqlite::OptionalExtension;

use super::Store;
use crate::record::{Log, StoredResult, Tree, TreeFile, tree_of};
use crate::system::{Stamp, copy_and_hash};

const LARGEST_ROW: u64 = 256 << 10;
pub const PARTIAL: &str = "metewand-partial-";
pub const FOLDER: &str = "metewand-payloads";

impl Store {
    pub fn keep_bytes(&self, bytes: &[u8]) -> Result<Digest> {
        let digest = Digest::of(bytes);
        if bytes.len() as u64 <= LARGEST_ROW {
            let insert = "INSERT OR IGNORE INTO payloads VALUES (?, ?)";
            self.write(insert, (digest.as_bytes(), bytes))?;
        } else if self.is_writable() && !self.payload_path(digest).exists() {
            self.write_payload(None, |mut to| {
                to.write_all(bytes).and_then(|()| to.sync_data()).map(|()| digest)
            })?;
        }
        Ok(digest)
    }

    /// Keeps the first `size` bytes of `file`. The digest is that of the bytes kept, even if the
    /// file changes meanwhile.
    pub fn keep_file(
        &self,
        mut file: &File,
        size: u64,
        expected: Option<Digest>,
    ) -> Result<Digest> {
        if size <= LARGEST_ROW {
            let mut bytes = Vec::with_capacity(size as usize);
            file.take(size).read_to_end(&mut bytes)?;
            return self.keep_bytes(&bytes);
        }
        if !self.is_writable() || expected.is_some_and(|digest| self.payload_path(digest).exists())
        {
            let (digest, _) = Digest::of_reader(file.take(size))?;
            if !self.is_writable() || Some(digest) == expected {
                return Ok(digest);
            }
            file.rewind()?;
        }
        self.write_payload(expected, |to| copy_and_hash(file, size, to, true))
    }

    pub fn keep_logs(&self, logs: &[Log]) -> Result<Option<Digest>> {
        (!logs.is_empty()).then(|| self.keep_bytes(&serde_json::to_vec(logs)?)).transpose()
    }

    pub fn holds(&self, tree: &Tree) -> bool {
        tree.values().all(|file| self.has_payload(file.sha256).unwrap_or(false))
    }

    pub(super) fn has_payload(&self, digest: Digest) -> Result<bool> {
        let is_row = self
            .connection()
            .prepare_cached("SELECT 1 FROM payloads WHERE digest = ?")?
            .exists([digest.as_bytes()])?;
        Ok(is_row || self.payload_path(digest).exists())
    }

    pub fn payload(&self, digest: Digest) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy_payload(digest, &mut bytes)?;
        Ok(bytes)
    }

    /// A result's envelope, and the files that it lists.
    pub fn result_files(&self, result: &StoredResult) -> Result<Tree> {
        let bytes = self.payload(result.sha256)?;
        let mut files = tree_of(&ResultEnvelope::parse(&bytes)?.files);
        files.insert(
            result.manifest.clone(),
            TreeFile { sha256: result.sha256, size_bytes: bytes.len() as u64, executable: false },
        );
        Ok(files)
    }

    /// Writes the files of `tree` as new files below `dir`.
    pub fn check_out(&self, tree: &Tree, dir: &Path) -> Result<()> {
        fs::create_dir_all(dir)?;
        for (name, entry) in tree {
            let path = dir.join(name);
            let write = || {
                fs::create_dir_all(path.parent().unwrap_or(dir))?;
                let mode = if entry.executable { 0o755 } else { 0o644 };
                let to = File::options()
                    .read(true)
                    .write(true)
                    .create_new(true)
                    .mode(mode)
                    .open(&path)?;
                if entry.size_bytes <= LARGEST_ROW {
                    return self.copy_payload(entry.sha256, to);
                }
                let mut from = self.open_payload(entry.sha256)?;
                if self.hashed().get(&entry.sha256) == Some(&Stamp::from(&from.metadata()?)) {
                    return Ok(io::copy(&mut from, &mut &to).map(drop)?);
                }
                self.require_intact(
                    entry.sha256,
                    copy_and_hash(&from, entry.size_bytes, &to, false)?,
                )
            };
            write().with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }

    pub fn copy_payload(&self, digest: Digest, to: impl Write) -> Result<()> {
        let select = "SELECT bytes FROM payloads WHERE digest = ?";
        let row: Option<Vec<u8>> = self
            .connection()
            .prepare_cached(select)?
            .query_row([digest.as_bytes()], |row| row.get(0))
            .optional()?;
        let copied = match row {
            Some(bytes) => copy(&bytes[..], to)?,
            None => copy(self.open_payload(digest)?, to)?,
        };
        self.require_intact(digest, copied)
    }

    fn hashed(&self) -> MutexGuard<'_, HashMap<Digest, Stamp>> {
        self.just_written.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn open_payload(&self, digest: Digest) -> Result<File> {
        let path = self.payload_path(digest);
        File::open(&path).with_context(|| format!("the store has lost {}", path.display()))
    }

    fn require_intact(&self, digest: Digest, found: Digest) -> Result<()> {
        if found == digest {
            return Ok(());
        }
        ensure!(self.is_writable(), "the stored copy {digest} is damaged");
        // Without it, the next run takes or makes the content anew.
        self.write("DELETE FROM payloads WHERE digest = ?", [digest.as_bytes()])?;
        self.commit()?;
        remove_files(&self.dir, |name| name == digest.to_string())?;
        bail!("the stored copy {digest} was damaged, and has been dropped. Run again to replace it")
    }

    /// Bytes that are not the `expected` ones are not kept.
    fn write_payload(
        &self,
        expected: Option<Digest>,
        fill_and_sync: impl FnOnce(&File) -> io::Result<Digest>,
    ) -> Result<Digest> {
        let folder = self.dir.join(FOLDER);
        let write = || -> io::Result<Digest> {
            fs::create_dir_all(&folder)?;
            let file = tempfile::Builder::new()
                .prefix(PARTIAL)
                .make_in(&folder, |path| File::create_new(path))?;
            let digest = fill_and_sync(file.as_file())?;
            if expected.is_some_and(|expected| expected != digest) {
                return Ok(digest);
            }
            let stamp = Stamp::from(&file.persist(self.payload_path(digest))?.metadata()?);
            self.hashed().insert(digest, stamp);
            File::open(&folder)?.sync_all()?;
            Ok(digest)
        };
        write().with_context(|| format!("cannot store a file in {}", folder.display()))
    }

    pub(super) fn payload_files(&self) -> impl Iterator<Item = Digest> {
        self.dir
            .join(FOLDER)
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|file| file.file_name().to_str()?.parse().ok())
    }

    /// Takes over one of the large payloads of `other`.
    pub(super) fn copy_from(&self, other: &Self, digest: Digest) -> Result<()> {
        if self.payload_path(digest).exists() {
            return Ok(());
        }
        let file = other.open_payload(digest)?;
        other.require_intact(digest, self.keep_file(&file, file.metadata()?.len(), Some(digest))?)
    }

    pub(super) fn payload_path(&self, digest: Digest) -> PathBuf {
        self.dir.join(FOLDER).join(digest.to_string())
    }
}

/// Removes the large payloads of the store in `dir`, finished or not, whose names are `unwanted`.
pub fn remove_files(dir: &Path, unwanted: impl Fn(&str) -> bool) -> io::Result<()> {
    let files = dir.join(FOLDER).read_dir().into_iter().flatten().flatten();
    files
        .filter(|file| unwanted(&file.file_name().to_string_lossy()))
        .try_for_each(|file| fs::remove_file(file.path()))
}

/// Copies, and gives the digest of what was copied.
fn copy(from: impl Read, to: impl Write) -> io::Result<Digest> {
    struct Tee<R, W>(R, W);
    impl<R: Read, W: Write> Read for Tee<R, W> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let count = self.0.read(buffer)?;
            self.1.write_all(&buffer[..count])?;
            Ok(count)
        }
    }
    Ok(Digest::of_reader(Tee(from, to))?.0)
}
