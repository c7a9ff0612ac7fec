//! What a validator promises. It may find fault with any subject, but must give an answer.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use metewand_protocol::Digest;
use serde_json::{Value, json};

use super::scratch::Scratch;
use super::{Candidate, Check, require, same};
use crate::{Error, Result, Role, Subject, Validator};

pub const CHECKS: &[Check] = &[
    ("answer with findings, not an error", |candidate| each_subject(candidate, answers)),
    ("give the same answer twice", |candidate| each_subject(candidate, repeats)),
    ("leave the folder untouched", |candidate| each_subject(candidate, only_reads)),
    ("find nothing if it has no checks", |candidate| each_subject(candidate, admits_checks)),
];

const MANIFEST: &str = "envelope.json";

fn answers(validator: &dyn Validator, subject: &Subject) -> Result<()> {
    validator.validate(subject).map(drop)
}

fn repeats(validator: &dyn Validator, subject: &Subject) -> Result<()> {
    let first = validator.validate(subject).ok();
    same(validator.validate(subject).ok(), first)
}

fn only_reads(validator: &dyn Validator, subject: &Subject) -> Result<()> {
    let before = contents(&subject.directory)?;
    let _ = validator.validate(subject);
    require(contents(&subject.directory)? == before, "a file was added, changed or removed")
}

fn admits_checks(validator: &dyn Validator, subject: &Subject) -> Result<()> {
    match validator.has_checks() {
        true => Ok(()),
        false => same(validator.validate(subject).unwrap_or_default(), Vec::new()),
    }
}

/// Every path below `folder`, with its bytes if it is a file.
fn contents(folder: &Path) -> Result<BTreeMap<PathBuf, Option<Vec<u8>>>> {
    let mut found = BTreeMap::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            found.extend(contents(&entry.path())?);
        }
        found.insert(entry.path(), fs::read(entry.path()).ok());
    }
    Ok(found)
}

fn each_subject(
    candidate: &Candidate,
    check: fn(&dyn Validator, &Subject) -> Result<()>,
) -> Result<()> {
    for setup in &candidate.setups {
        let validator = candidate.library.validator(&candidate.info.name, setup)?;
        for sample in samples() {
            let folder = Scratch::new()?;
            check(&*validator, &sample.write(setup.role, &folder.0)?).map_err(|error| {
                Error::new(format!(
                    "on {} output in the role `{}`, {error}",
                    sample.name, setup.role
                ))
            })?;
        }
    }
    Ok(())
}

struct Sample {
    name: &'static str,
    data: Value,
    /// Each path, in order, with its media type and bytes.
    files: &'static [(&'static str, &'static str, &'static [u8])],
    representation: Option<Value>,
}

fn samples() -> [Sample; 3] {
    [
        Sample {
            name: "ordinary",
            data: json!({"answer": 42, "values": [1.5, 2.5]}),
            files: &[("data.json", "application/json", b"{\"values\":[1,2]}")],
            representation: None,
        },
        Sample { name: "empty", data: json!({}), files: &[], representation: None },
        Sample {
            name: "odd",
            data: json!({"": null, "answer": "é\n", "values": [[], {"a/b": -1e308}, false]}),
            files: &[
                ("a folder/é", "text/plain", b"\xff\0"),
                ("cut.npy", "application/x-npy", b"\x93NUMPY\x01\0\x76\0{"),
                ("data.json", "application/json", b"{"),
                ("empty.csv", "text/csv", b""),
            ],
            representation: Some(json!({"shape": [0, 3], "data_type": "unheard of"})),
        },
    ]
}

impl Sample {
    fn write(&self, role: Role, folder: &Path) -> Result<Subject> {
        let document = match role {
            Role::DatasetMaterializer => {
                json!({"schema_version": 1, "complete": true, "files": self.write_files(folder)?})
            }
            Role::Implementation => {
                json!({"schema_version": 1, "data": self.data, "files": self.write_files(folder)?})
            }
            Role::ProblemEvaluator => json!({"schema_version": 1, "data": self.data}),
        };
        fs::write(folder.join(MANIFEST), document.to_string())?;
        Ok(Subject { directory: folder.to_owned(), manifest: MANIFEST.to_owned(), document })
    }

    fn write_files(&self, folder: &Path) -> Result<Vec<Value>> {
        let mut inventory = Vec::new();
        for (path, media_type, bytes) in self.files {
            let file = folder.join(path);
            fs::create_dir_all(file.parent().unwrap_or(folder))?;
            fs::write(file, bytes)?;
            let mut entry = json!({
                "path": path,
                "sha256": Digest::of(bytes),
                "size_bytes": bytes.len(),
                "media_type": media_type,
            });
            if let Some(representation) = &self.representation {
                entry["representation"] = representation.clone();
            }
            inventory.push(entry);
        }
        Ok(inventory)
    }
}
