//! Canonical JSON files and the standard envelopes.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use metewand_protocol::json;
use metewand_protocol::{DatasetManifest, Digest, FileEntry, RelativePath};
use serde::Serialize;
use serde_json::Value;

use super::{WorkerError, WorkerResult};

const DATASET_MANIFEST: &str = "dataset-manifest.json";
const RESULT_MANIFEST: &str = "result.json";

/// Reads a file of JSON as strictly as the protocol does.
pub fn read_json(path: impl AsRef<Path>) -> WorkerResult<Value> {
    let path = path.as_ref();
    json::parse(&fs::read(path).map_err(at(path))?).map_err(at(path))
}

/// Writes `data` as canonical JSON. NaN and the infinities are errors.
pub fn write_json(path: impl AsRef<Path>, data: impl Serialize) -> WorkerResult<()> {
    write(path.as_ref(), json::canonical(&data)?)
}

/// Hashes the completed `files`, each a relative path with its media type, and writes their
/// inventory. Returns the manifest's relative path.
pub fn write_dataset_manifest(
    directory: impl AsRef<Path>,
    files: &[(&str, &str)],
) -> WorkerResult<String> {
    let directory = directory.as_ref();
    let entry = |&(name, media_type): &(&str, &str)| {
        if name == DATASET_MANIFEST {
            return Err(WorkerError::operation_failed("a manifest cannot list itself"));
        }
        let path = regular_file(directory, name)?;
        let (sha256, size_bytes) =
            File::open(&path).and_then(Digest::of_reader).map_err(at(&path))?;
        Ok(FileEntry {
            path: name.parse()?,
            sha256,
            size_bytes,
            media_type: media_type.to_owned(),
            representation: None,
        })
    };
    let mut files = files.iter().map(entry).collect::<WorkerResult<Vec<_>>>()?;
    files.sort_by(|a, b| a.path.cmp(&b.path));
    write_manifest(directory, DATASET_MANIFEST, DatasetManifest { files }.to_bytes()?)
}

/// Writes `data`, an object, as `result.json` with no further files. Returns that relative path.
pub fn write_result(directory: impl AsRef<Path>, data: impl Serialize) -> WorkerResult<String> {
    write_manifest(directory.as_ref(), RESULT_MANIFEST, envelope("a result", data, Some([]))?)
}

/// Writes `data`, an object, as the metrics at exactly `path`.
pub fn write_metrics(path: impl AsRef<Path>, data: impl Serialize) -> WorkerResult<()> {
    write(path.as_ref(), envelope("metrics", data, None)?)
}

/// Serializes `data` in one pass, with no tree in between: writing a result is on the host's clock.
fn envelope(what: &str, data: impl Serialize, files: Option<[(); 0]>) -> WorkerResult<Vec<u8>> {
    #[derive(Serialize)]
    struct Envelope<T> {
        data: T,
        #[serde(skip_serializing_if = "Option::is_none")]
        files: Option<[(); 0]>,
        schema_version: u8,
    }
    let bytes = json::canonical(&Envelope { data, files, schema_version: 1 })?;
    if bytes.starts_with(br#"{"data":{"#) { Ok(bytes) } else { Err(not_an_object(what)) }
}

pub(super) fn not_an_object(what: &str) -> WorkerError {
    WorkerError::operation_failed(format!("{what} must be a JSON object"))
}

/// The path of `name`, if that is a regular file below `directory`, reached without a link.
pub(super) fn regular_file(directory: &Path, name: &str) -> WorkerResult<PathBuf> {
    name.parse::<RelativePath>()?;
    let mut path = directory.to_owned();
    let mut parts = name.split('/').peekable();
    while let Some(part) = parts.next() {
        path.push(part);
        let kind = path.symlink_metadata().map_err(at(&path))?.file_type();
        if kind.is_symlink() || (parts.peek().is_none() && !kind.is_file()) {
            return Err(at(&path)("not a regular file, or reached through a symbolic link"));
        }
    }
    Ok(path)
}

fn write_manifest(directory: &Path, name: &str, bytes: Vec<u8>) -> WorkerResult<String> {
    let path = directory.join(name);
    if path.is_symlink() {
        return Err(at(&path)("a manifest cannot be written through a symbolic link"));
    }
    write(&path, bytes).map(|()| name.to_owned())
}

fn write(path: &Path, bytes: Vec<u8>) -> WorkerResult<()> {
    fs::write(path, bytes).map_err(at(path))
}

pub(super) fn at<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> WorkerError {
    move |error| WorkerError::operation_failed(format!("{}: {error}", path.display()))
}
