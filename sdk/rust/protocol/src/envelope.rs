//! The documents in which workers describe what they wrote.
//!
//! Only `parse` and `to_bytes` deal in whole documents. The Serde forms of these
//! types hold just their public fields.

use serde::Serialize;

use crate::declare::record;
use crate::json::{self, JsonError, Object};
use crate::shape::Fields;
use crate::{Decode, FileEntry, RelativePath, ShapeError, inventory};

const SCHEMA_VERSION: u64 = 1;

/// Why a document is not a valid envelope.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EnvelopeError {
    #[error(transparent)]
    Json(#[from] JsonError),
    #[error(transparent)]
    Shape(#[from] ShapeError),
    #[error("`complete` is false; write the manifest last, with `\"complete\": true`")]
    Incomplete,
    #[error("`files` lists {:?} before {:?}; sort it by the UTF-8 bytes of `path`", earlier.as_str(), later.as_str())]
    Unsorted { earlier: RelativePath, later: RelativePath },
    #[error("`files` lists {:?} twice; list each file once", .0.as_str())]
    RepeatedPath(RelativePath),
    #[error(
        "the `representation` of {:?} is empty; leave it out, or give `shape`, `data_type`, \
         `byte_order` or `sparse_layout`",
        .0.as_str()
    )]
    EmptyRepresentation(RelativePath),
}

record! {
    /// What a materializer wrote.
    pub struct DatasetManifest {
        files: Vec<FileEntry>,
    }

    /// What an implementation found.
    pub struct ResultEnvelope {
        data: Object,
        files: Vec<FileEntry>,
    }
    optional {
        /// The path by which the problem declares its result schema.
        schema: String,
    }

    /// What an evaluator measured.
    pub struct MetricsEnvelope {
        data: Object,
    }
    optional {
        /// The path by which the problem declares its metrics schema.
        schema: String,
    }
}

impl DatasetManifest {
    /// Reads and checks a document. The files themselves are not looked at.
    pub fn parse(bytes: &[u8]) -> Result<Self, EnvelopeError> {
        let mut fields = open(bytes)?;
        if !fields.required::<bool>("complete")? {
            return Err(EnvelopeError::Incomplete);
        }
        let manifest: Self = fields.rest()?;
        inventory::check(&manifest.files)?;
        Ok(manifest)
    }

    /// The canonical document. `files` must already be sorted.
    pub fn to_bytes(&self) -> Result<Vec<u8>, EnvelopeError> {
        #[derive(Serialize)]
        struct Complete<'a> {
            complete: bool,
            files: &'a [FileEntry],
        }
        inventory::check(&self.files)?;
        seal(Complete { complete: true, files: &self.files })
    }
}

impl ResultEnvelope {
    /// Reads and checks a document. The files themselves are not looked at.
    pub fn parse(bytes: &[u8]) -> Result<Self, EnvelopeError> {
        let envelope: Self = open(bytes)?.rest()?;
        inventory::check(&envelope.files)?;
        Ok(envelope)
    }

    /// The canonical document. `files` must already be sorted.
    pub fn to_bytes(&self) -> Result<Vec<u8>, EnvelopeError> {
        inventory::check(&self.files)?;
        seal(self)
    }
}

impl MetricsEnvelope {
    /// Reads and checks a document.
    pub fn parse(bytes: &[u8]) -> Result<Self, EnvelopeError> {
        Ok(open(bytes)?.rest()?)
    }

    /// The canonical document.
    pub fn to_bytes(&self) -> Result<Vec<u8>, EnvelopeError> {
        seal(self)
    }
}

/// Checks the version first, since it gives the other fields their meaning.
fn open(bytes: &[u8]) -> Result<Fields, EnvelopeError> {
    let mut fields = Fields(Object::decode(json::parse(bytes)?)?);
    fields.constant("schema_version", SCHEMA_VERSION)?;
    Ok(fields)
}

fn seal(content: impl Serialize) -> Result<Vec<u8>, EnvelopeError> {
    #[derive(Serialize)]
    struct Versioned<T> {
        #[serde(flatten)]
        content: T,
        schema_version: u64,
    }
    Ok(json::canonical(&Versioned { content, schema_version: SCHEMA_VERSION })?)
}
