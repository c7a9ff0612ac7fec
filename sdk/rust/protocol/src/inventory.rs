//! The list of files in a dataset or a result.

use std::cmp::Ordering;

use crate::declare::{record, words};
use crate::{Digest, EnvelopeError, RelativePath};

words! {
    /// The order of the bytes in a file's numbers.
    pub enum ByteOrder {
        Little = "little",
        Big = "big",
        NotApplicable = "not_applicable",
    }
}

record! {
    /// One file of an inventory.
    pub struct FileEntry {
        path: RelativePath,
        sha256: Digest,
        size_bytes: u64,
        media_type: String,
    }
    optional {
        representation: Representation,
    }

    /// How to read a file's bytes. In an envelope, at least one field is set.
    #[derive(Default)]
    pub struct Representation {}
    optional {
        shape: Vec<u64>,
        data_type: String,
        byte_order: ByteOrder,
        sparse_layout: String,
    }
}

/// Checks the rules that the entries' types do not carry.
pub(crate) fn check(files: &[FileEntry]) -> Result<(), EnvelopeError> {
    for (earlier, later) in files.iter().zip(files.iter().skip(1)) {
        match earlier.path.cmp(&later.path) {
            Ordering::Less => {}
            Ordering::Equal => return Err(EnvelopeError::RepeatedPath(later.path.clone())),
            Ordering::Greater => {
                return Err(EnvelopeError::Unsorted {
                    earlier: earlier.path.clone(),
                    later: later.path.clone(),
                });
            }
        }
    }
    let empty = Some(Representation::default());
    match files.iter().find(|file| file.representation == empty) {
        Some(file) => Err(EnvelopeError::EmptyRepresentation(file.path.clone())),
        None => Ok(()),
    }
}
