//! Digests and snapshots of the user's own files, at a cost that is paid once for each change.

use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use metewand_protocol::Digest;
use rusqlite::OptionalExtension;

use super::{Json, Store};
use crate::record::TreeFile;
use crate::system::Stamp;

impl Store {
    /// Keeps the file as it is now, so that later edits do not reach this run.
    pub fn snapshot(&self, path: &Path) -> Result<TreeFile> {
        self.take(path, true).with_context(|| format!("cannot copy {}", path.display()))
    }

    pub fn digest_of(&self, path: &Path) -> Result<Digest> {
        Ok(self
            .take(path, false)
            .with_context(|| format!("cannot read {}", path.display()))?
            .sha256)
    }

    /// The digest that the file at `path` had when it was last read with this stamp.
    pub(super) fn known_digest(&self, path: &Path, stamp: Stamp) -> Result<Option<Digest>> {
        let select = "SELECT digest FROM hashed_files WHERE path = ? AND stamp = ?";
        let known = self
            .connection()
            .prepare_cached(select)?
            .query_row((path.as_os_str().as_bytes(), Json(stamp)), |row| row.get(0))
            .optional()?;
        Ok(known.map(|Json(digest)| digest))
    }

    fn take(&self, path: &Path, keep: bool) -> Result<TreeFile> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let (key, stamp) = (path.as_os_str().as_bytes(), Stamp::from(&metadata));
        // Judged before reading: a write that follows the read must be sure to move the stamp.
        let is_settled = stamp.is_settled();
        let sha256 = match self.known_digest(path, stamp)? {
            Some(digest) if !keep || self.has_payload(digest)? => digest,
            _ => {
                let digest = if keep {
                    self.keep_file(&file, metadata.len(), None)?
                } else {
                    Digest::of_reader(&file)?.0
                };
                if is_settled {
                    let insert = "INSERT OR REPLACE INTO hashed_files VALUES (?, ?, ?)";
                    self.write(insert, (key, Json(stamp), Json(digest)))?;
                }
                digest
            }
        };
        Ok(TreeFile {
            sha256,
            size_bytes: metadata.len(),
            executable: metadata.permissions().mode() & 0o100 != 0,
        })
    }
}
