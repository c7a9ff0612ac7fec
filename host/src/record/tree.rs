//! A set of files, known by their content.

use std::collections::BTreeMap;

use metewand_protocol::{Digest, FileEntry};
use serde::{Deserialize, Serialize};

/// Files by relative path.
pub type Tree = BTreeMap<String, TreeFile>;

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub struct TreeFile {
    pub sha256: Digest,
    pub size_bytes: u64,
    pub executable: bool,
}

/// A published dataset. Its identity is the `dataset_digest` of exported rows.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Dataset {
    /// Which of the files is the dataset manifest.
    pub manifest: String,
    pub files: Tree,
}

pub fn tree_of(entries: &[FileEntry]) -> Tree {
    entries
        .iter()
        .map(|entry| {
            (
                entry.path.to_string(),
                TreeFile { sha256: entry.sha256, size_bytes: entry.size_bytes, executable: false },
            )
        })
        .collect()
}
