//! Paths whose spelling cannot lead out of the directory they belong to.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use crate::declare::as_text;

/// A normalized relative path with `/` between its parts, ordered by its UTF-8 bytes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RelativePath(String);

/// A text that is not a normalized relative path.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the path {path:?} {fault}; write a plain relative path such as \"folder/file.bin\"")]
pub struct PathError {
    path: String,
    fault: &'static str,
}

impl RelativePath {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for RelativePath {
    type Err = PathError;

    fn from_str(text: &str) -> Result<Self, PathError> {
        let path = text.to_owned();
        match fault(text) {
            None => Ok(Self(path)),
            Some(fault) => Err(PathError { path, fault }),
        }
    }
}

fn fault(path: &str) -> Option<&'static str> {
    if path.starts_with('/') {
        return Some("is absolute");
    }
    path.split('/').find_map(|part| match part {
        "" => Some("has an empty part"),
        "." | ".." => Some("has a `.` or `..` part"),
        _ if part.contains('\\') => Some("holds a backslash"),
        _ if part.contains('\0') => Some("holds a NUL character"),
        _ => None,
    })
}

impl AsRef<Path> for RelativePath {
    fn as_ref(&self) -> &Path {
        Path::new(&self.0)
    }
}

impl fmt::Display for RelativePath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

as_text!(RelativePath);
