//! New datasets from the files of published ones: with derived fields, or without hidden ones.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use anyhow::Result;
use globset::Glob;
use metewand_protocol::{DatasetManifest, FileEntry};

use crate::manifest::nearest;
use crate::record::{Dataset, Failure, Fault, Phase, Tree, TreeFile, tree_of};
use crate::store::Store;
use crate::worker::Halted;

/// `bytes` are those of the manifest, which lists `files`.
pub fn publish(store: &Store, manifest: String, bytes: &[u8], mut files: Tree) -> Result<Dataset> {
    files.insert(
        manifest.clone(),
        TreeFile {
            sha256: store.keep_bytes(bytes)?,
            size_bytes: bytes.len() as u64,
            executable: false,
        },
    );
    Ok(Dataset { manifest, files })
}

pub fn merged(store: &Store, dataset: &Dataset, derived: &Dataset) -> Halted<Dataset> {
    let (mut entries, further) = (entries_of(store, dataset)?, entries_of(store, derived)?);
    let taken: HashSet<_> = entries.iter().map(|entry| field_of(entry.path.as_str())).collect();
    if let Some(entry) = further.iter().find(|entry| {
        taken.contains(field_of(entry.path.as_str())) || entry.path.as_str() == dataset.manifest
    }) {
        let cause =
            format!("`derive` gave `{}`, which the dataset has too", field_of(entry.path.as_str()));
        return Err(Fault::new(Failure::DatasetFailed, Phase::Materialize, cause)
            .advice("Give the derived field another name.")
            .into());
    }
    entries.extend(further);
    entries.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(relisted(store, dataset, entries)?)
}

/// A name in `hidden` that matches nothing is an error, since a typo would give the answers away.
pub fn without(store: &Store, dataset: &Arc<Dataset>, hidden: &[String]) -> Halted<Arc<Dataset>> {
    if hidden.is_empty() {
        return Ok(dataset.clone());
    }
    let all = entries_of(store, dataset)?;
    let mut entries = all.clone();
    for name in hidden {
        let name = name.trim_start_matches("./");
        let glob = Glob::new(name).ok().map(|glob| glob.compile_matcher());
        let is_hidden = |entry: &FileEntry| {
            let path = entry.path.as_str();
            let is_named = path
                .strip_prefix(name.trim_end_matches('/'))
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '.']));
            is_named || glob.as_ref().is_some_and(|glob| glob.is_match(path))
        };
        if !all.iter().any(is_hidden) {
            let hint = nearest(name, all.iter().map(|entry| field_of(entry.path.as_str())));
            let fault = Fault::new(
                Failure::DatasetFailed,
                Phase::Materialize,
                format!(
                    "the problem hides `{name}`, and the dataset has no such field or file: {hint}"
                ),
            );
            return Err(fault
                .advice("Correct `hidden`, or limit the problem's `datasets`.")
                .into());
        }
        entries.retain(|entry| !is_hidden(entry));
    }
    Ok(Arc::new(relisted(store, dataset, entries)?))
}

/// The names by which a function could ask for something in `dataset`.
pub fn fields(dataset: &Dataset) -> BTreeSet<String> {
    let paths = dataset.files.keys().filter(|path| **path != dataset.manifest);
    paths
        .flat_map(|path| [field_of(path), path.split(['.', '/']).next().unwrap_or(path)])
        .map(str::to_owned)
        .collect()
}

/// The field that a file belongs to: `X` for `X.npy` and for `X/1.npy`.
fn field_of(path: &str) -> &str {
    path.split_once('/').or(path.rsplit_once('.')).map_or(path, |(field, _)| field)
}

fn entries_of(store: &Store, dataset: &Dataset) -> Result<Vec<FileEntry>> {
    Ok(DatasetManifest::parse(&store.payload(dataset.files[&dataset.manifest].sha256)?)?.files)
}

fn relisted(store: &Store, like: &Dataset, entries: Vec<FileEntry>) -> Result<Dataset> {
    let mut files = tree_of(&entries);
    files.iter_mut().for_each(|(name, file)| {
        file.executable = like.files.get(name).is_some_and(|file| file.executable)
    });
    publish(store, like.manifest.clone(), &DatasetManifest { files: entries }.to_bytes()?, files)
}
