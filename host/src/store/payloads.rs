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
use tempfile::TempPath;

use super::Store;
use crate::record::{Log, StoredResult, Tree, TreeFile, tree_of};
use crate::system::{Stamp, copy_and_hash};

const LARGEST_ROW: u64 = 256 << 10;
pub const PARTIAL: &str = "metewand-partial-";
pub const FOLDER: &str = "metewand-payloads";

#[derive(Debug, thiserror::Error)]
#[error("the stored copy {0} is damaged or lost. `metewand run` makes it anew")]
pub struct DamagedPayload(Digest);

/// A payload that the store has hashed, and that leaves no trace unless it is kept.
pub struct StagedPayload {
    pub digest: Digest,
    content: Content,
}

enum Content {
    Bytes(Vec<u8>),
    File(TempPath),
    /// The store has it already, or is not to have it.
    None,
}

impl Store {
    pub fn keep_bytes(&self, bytes: &[u8]) -> Result<Digest> {
        self.keep(self.stage_bytes(bytes.to_vec())?)
    }

    /// Holds `bytes` for [`Self::keep`], in memory only if they are few.
    pub fn stage_bytes(&self, bytes: Vec<u8>) -> Result<StagedPayload> {
        let digest = Digest::of(&bytes);
        let content = if bytes.len() as u64 <= LARGEST_ROW {
            Content::Bytes(bytes)
        } else if self.is_writable() && !self.has_file(digest) {
            Content::File(self.write_partial(|mut to| to.write_all(&bytes))?.1)
        } else {
            Content::None
        };
        Ok(StagedPayload { digest, content })
    }

    /// Keeps the first `size` bytes of `file`. The digest is that of the bytes kept, even if the
    /// file changes meanwhile.
    pub fn keep_file(&self, file: &File, size: u64, expected: Option<Digest>) -> Result<Digest> {
        self.keep(self.stage_file(file, size, expected, true)?)
    }

    /// Copies the first `size` bytes of `file`, for [`Self::keep`]. With `is_sure_to_be_kept`, they
    /// go to the disk as they are hashed. A large file that is not the `expected` one is never kept.
    pub fn stage_file(
        &self,
        mut file: &File,
        size: u64,
        expected: Option<Digest>,
        is_sure_to_be_kept: bool,
    ) -> Result<StagedPayload> {
        if size <= LARGEST_ROW {
            let mut bytes = Vec::with_capacity(size as usize);
            file.take(size).read_to_end(&mut bytes)?;
            return self.stage_bytes(bytes);
        }
        if !self.is_writable() || expected.is_some_and(|digest| self.has_file(digest)) {
            let (digest, _) = Digest::of_reader(file.take(size))?;
            if !self.is_writable() || Some(digest) == expected {
                return Ok(StagedPayload { digest, content: Content::None });
            }
            file.rewind()?;
        }
        let (digest, path) =
            self.write_partial(|to| copy_and_hash(file, size, to, is_sure_to_be_kept))?;
        let is_expected = expected.is_none_or(|expected| expected == digest);
        Ok(StagedPayload {
            digest,
            content: if is_expected { Content::File(path) } else { Content::None },
        })
    }

    pub fn keep(&self, StagedPayload { digest, content }: StagedPayload) -> Result<Digest> {
        let partial = match content {
            Content::Bytes(bytes) => {
                let insert = "INSERT OR IGNORE INTO payloads VALUES (?, ?)";
                return self.write(insert, (digest.as_bytes(), bytes)).map(|()| digest);
            }
            Content::File(partial) => partial,
            Content::None => return Ok(digest),
        };
        let name = || -> io::Result<()> {
            let file = File::open(&partial)?;
            file.sync_data()?;
            partial.persist(self.payload_path(digest))?;
            self.hashed().insert(digest, Stamp::from(&file.metadata()?));
            File::open(self.dir.join(FOLDER))?.sync_all()
        };
        name().with_context(|| self.unwritable()).map(|()| digest)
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
        Ok(is_row || self.has_file(digest))
    }

    /// A writer does not count a damaged file, and so replaces it. It hashes a file once for each
    /// change to its stamp.
    fn has_file(&self, digest: Digest) -> bool {
        let path = self.payload_path(digest);
        let Ok(metadata) = path.metadata() else { return false };
        let stamp = Stamp::from(&metadata);
        if !self.is_writable() || self.hashed().get(&digest) == Some(&stamp) {
            return true;
        }
        if self.known_digest(&path, stamp).is_ok_and(|known| known == Some(digest)) {
            return true;
        }
        let is_intact = self.digest_of(&path).is_ok_and(|found| found == digest);
        self.hashed().extend(is_intact.then_some((digest, stamp)));
        is_intact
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
        File::open(&path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => DamagedPayload(digest).into(),
            _ => anyhow::Error::from(error).context(format!("cannot read {}", path.display())),
        })
    }

    fn require_intact(&self, digest: Digest, found: Digest) -> Result<()> {
        if found == digest {
            return Ok(());
        }
        ensure!(self.is_writable(), DamagedPayload(digest));
        self.distrust_payloads()?;
        self.commit()?;
        remove_files(&self.dir, |name| name == digest.to_string())?;
        bail!("the stored copy {digest} was damaged, and has been dropped. Run again to replace it")
    }

    /// Drops the small payloads that are damaged, and has each large one hashed before it is next
    /// relied on, since a disk can change a file and leave its stamp. A run then replaces them.
    pub(super) fn distrust_payloads(&self) -> Result<()> {
        let mut damaged = Vec::new();
        self.each("SELECT digest, bytes FROM payloads", |row| {
            let (name, bytes) = (row.get::<_, [u8; 32]>(0)?, row.get_ref(1)?.as_bytes()?);
            damaged.extend((Digest::of(bytes) != name.into()).then_some(name));
            Ok(())
        })?;
        for digest in damaged {
            self.write("DELETE FROM payloads WHERE digest = ?", [digest])?;
        }
        self.write("DELETE FROM hashed_files WHERE instr(path, ?)", [FOLDER.as_bytes()])
    }

    fn write_partial<T>(&self, fill: impl FnOnce(&File) -> io::Result<T>) -> Result<(T, TempPath)> {
        let folder = self.dir.join(FOLDER);
        let write = || -> io::Result<_> {
            fs::create_dir_all(&folder)?;
            let file = tempfile::Builder::new()
                .prefix(PARTIAL)
                .make_in(&folder, |path| File::create_new(path))?;
            Ok((fill(file.as_file())?, file.into_temp_path()))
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
        if self.has_file(digest) {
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
