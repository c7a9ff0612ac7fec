//! What the three envelopes have in common, so that one verifier serves them all.

use metewand_protocol::{
    DatasetManifest, EnvelopeError, FileEntry, MetricsEnvelope, ResultEnvelope,
};

pub trait Envelope: Sized {
    /// What it is the envelope of, for messages.
    const NOUN: &str;
    const LARGEST_MIB: u64 = 64;
    const PARSE: fn(&[u8]) -> Result<Self, EnvelopeError>;

    fn files(&self) -> &[FileEntry] {
        &[]
    }

    fn schema(&self) -> Option<&str> {
        None
    }
}

impl Envelope for DatasetManifest {
    const NOUN: &str = "a dataset";
    const PARSE: fn(&[u8]) -> Result<Self, EnvelopeError> = Self::parse;

    fn files(&self) -> &[FileEntry] {
        &self.files
    }
}

impl Envelope for ResultEnvelope {
    const NOUN: &str = "a result";
    const PARSE: fn(&[u8]) -> Result<Self, EnvelopeError> = Self::parse;

    fn files(&self) -> &[FileEntry] {
        &self.files
    }

    fn schema(&self) -> Option<&str> {
        self.schema.as_deref()
    }
}

impl Envelope for MetricsEnvelope {
    const NOUN: &str = "metrics";
    const LARGEST_MIB: u64 = 1;
    const PARSE: fn(&[u8]) -> Result<Self, EnvelopeError> = Self::parse;

    fn schema(&self) -> Option<&str> {
        self.schema.as_deref()
    }
}
