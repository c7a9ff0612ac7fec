//! A validator judges content. By then the host has checked paths, sizes and digests.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Result;

pub trait Validator: Send + Sync {
    /// What is wrong with the subject; nothing if it is acceptable.
    fn validate(&self, subject: &Subject) -> Result<Vec<Finding>>;

    /// False if it would accept anything, which saves the host from asking.
    fn has_checks(&self) -> bool {
        true
    }
}

/// A dataset, a result or metrics, according to the role in [`crate::Setup`].
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Subject {
    pub directory: PathBuf,
    /// The envelope's path within `directory`.
    pub manifest: String,
    /// The whole envelope.
    pub document: Value,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Finding {
    pub message: String,
    /// A file, or a place in the document.
    pub location: Option<String>,
}

impl Finding {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), location: None }
    }

    pub fn at(self, location: impl Into<String>) -> Self {
        Self { location: Some(location.into()), ..self }
    }
}
