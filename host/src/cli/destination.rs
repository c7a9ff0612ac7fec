//! The file that `--to` names: written whole or not at all, and never one that results depend on.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::exit::WrongUsage;
use crate::store::Store;

pub fn write_whole(
    path: &Path,
    store: &Store,
    manifest: &Path,
    write: impl FnOnce(&File) -> Result<()>,
) -> Result<()> {
    let cannot = format!("cannot write {}", path.display());
    let refuse = |why: &str| WrongUsage(format!("{cannot}: {why}. Choose another --to"));
    let existing = path.metadata().ok();
    match &existing {
        Some(metadata) if metadata.is_dir() => return Err(refuse("it is a folder").into()),
        // A pipe or a device has no contents to replace.
        Some(metadata) if !metadata.is_file() => {
            return write(&File::create(path).context(cannot.clone())?).context(cannot);
        }
        _ => {}
    }
    let target = resolve(path).map_err(|error| refuse(&error.to_string()))?;
    let as_last_run = store.last_run().ok().map(|(run, ..)| PathBuf::from(run.manifest));
    let manifests = [manifest].into_iter().chain(as_last_run.as_deref());
    if manifests.flat_map(fs::canonicalize).any(|manifest| manifest == target) {
        return Err(refuse("it is the manifest").into());
    }
    if store.owns(&target) {
        return Err(refuse("the results are kept there").into());
    }
    let replace = || -> Result<()> {
        let folder = target.parent().unwrap_or(&target);
        let file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        if let Some(metadata) = existing {
            file.as_file().set_permissions(metadata.permissions())?;
        }
        write(file.as_file())?;
        file.as_file().sync_data()?;
        file.persist(&target).map_err(io::Error::from)?;
        Ok(())
    };
    replace().context(cannot)
}

/// The path with its links followed. Only its folder has to exist.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|error| {
        let path = std::path::absolute(path)?;
        match path.parent().zip(path.file_name()) {
            Some((folder, name)) if error.kind() == ErrorKind::NotFound => {
                Ok(folder.canonicalize()?.join(name))
            }
            _ => Err(error),
        }
    })
}
