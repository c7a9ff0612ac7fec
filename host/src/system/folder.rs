//! Folders for workers, and clearing away whatever they left. Links are removed, never followed.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;

use anyhow::Context;

pub fn remove_tree(path: &Path) -> io::Result<()> {
    match fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            unlock(path)?;
            fs::remove_dir_all(path)
        }
        removed => removed,
    }
}

/// Gives us back the rights that a worker took off its folders.
fn unlock(path: &Path) -> io::Result<()> {
    if path.symlink_metadata()?.is_dir() {
        fs::set_permissions(path, Permissions::from_mode(0o700))?;
        fs::read_dir(path)?.try_for_each(|entry| unlock(&entry?.path()))?;
    }
    Ok(())
}

/// Makes `dir`, and any folder above it that is missing, for its owner alone.
pub fn private_folder(dir: &Path) -> anyhow::Result<()> {
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(dir)
        .with_context(|| format!("cannot create {}", dir.display()))
}

/// Whether the file system of `dir` has next to no room left.
pub fn is_full(dir: &Path) -> bool {
    nix::sys::statvfs::statvfs(dir).is_ok_and(|disk| {
        let is_out_of_names = disk.files() > 0 && disk.files_available() == 0;
        is_out_of_names
            || (disk.blocks() > 0
                && u128::from(disk.blocks_available()) * u128::from(disk.fragment_size())
                    < 64 << 10)
    })
}
