//! Looks at an assigned folder without trusting anything in it. Every file is reached from the
//! folder's descriptor, so that no link leads out, not even one put there meanwhile.

use std::collections::BTreeSet;
use std::fs::{File, Metadata};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::MetadataExt;

use nix::dir::{Dir, Type};
use nix::fcntl::{AtFlags, openat};
use nix::libc::{S_IFDIR, S_IFLNK, S_IFMT, S_IFREG};
use nix::sys::stat::{Mode, fstatat};

use crate::system::{AS_FILE, AS_FOLDER, OutputFolder, Stamp};

const MOST_FILES: usize = 100_000;
const DEEPEST: usize = 64;

/// A folder that holds only regular files, and folders that lead to some. Errors complete the
/// sentence "the output is refused: …".
pub struct Listing<'f> {
    root: &'f Dir,
    /// Of the folder itself, before it was listed.
    pub stamp: Stamp,
    pub files: BTreeSet<String>,
    pub folders: Vec<String>,
}

impl<'f> Listing<'f> {
    pub fn of(folder: &'f mut OutputFolder) -> Result<Self, String> {
        let (root, stamp) = folder.open().map_err(|error| {
            format!("the assigned directory is gone or was replaced ({})", error.kind())
        })?;
        let (mut files, mut folders) = (BTreeSet::new(), Vec::new());
        walk(root, "", &mut files, &mut folders)?;
        Ok(Self { root, stamp, files, folders })
    }

    pub fn open(&self, path: &str) -> Result<(File, Metadata), String> {
        if !self.files.contains(path) {
            return Err(format!("`{path}` is not there"));
        }
        let unreadable = |error| format!("`{path}` cannot be read ({error})");
        let file = File::from(open_below(self.root.as_fd(), path).map_err(unreadable)?);
        match file.metadata().map_err(unreadable)? {
            metadata if !metadata.is_file() => Err(format!("`{path}` is not a regular file")),
            metadata if metadata.nlink() != 1 => {
                Err(format!("`{path}` is a hard link; write a copy instead"))
            }
            metadata => Ok((file, metadata)),
        }
    }
}

fn open_below(dir: BorrowedFd, path: &str) -> std::io::Result<OwnedFd> {
    match path.split_once('/') {
        Some((folder, rest)) => {
            open_below(openat(dir, folder, AS_FOLDER, Mode::empty())?.as_fd(), rest)
        }
        None => Ok(openat(dir, path, AS_FILE, Mode::empty())?),
    }
}

fn walk(
    dir: &mut Dir,
    prefix: &str,
    files: &mut BTreeSet<String>,
    folders: &mut Vec<String>,
) -> Result<(), String> {
    let unreadable = |error: nix::Error| format!("`{prefix}.` cannot be read ({})", error.desc());
    // `.` and `..` are among the entries.
    let entries =
        dir.iter().take(MOST_FILES + 3).collect::<Result<Vec<_>, _>>().map_err(unreadable)?;
    for entry in entries {
        let name = entry
            .file_name()
            .to_str()
            .map_err(|_| format!("the name {:?} is not UTF-8", entry.file_name()))?;
        if name == "." || name == ".." {
            continue;
        }
        let path = format!("{prefix}{name}");
        let kind = match entry.file_type() {
            Some(Type::File) => S_IFREG,
            _ => {
                fstatat(&*dir, name, AtFlags::AT_SYMLINK_NOFOLLOW).map_err(unreadable)?.st_mode
                    & S_IFMT
            }
        };
        match kind {
            S_IFREG if files.len() == MOST_FILES => {
                return Err(format!("it has more than {MOST_FILES} files"));
            }
            S_IFREG => drop(files.insert(path)),
            S_IFDIR if prefix.matches('/').count() == DEEPEST => {
                return Err(format!("its directories nest deeper than {DEEPEST}"));
            }
            S_IFDIR => {
                let before = files.len();
                let mut inner = Dir::openat(&*dir, name, AS_FOLDER, Mode::empty())
                    .map_err(|error| format!("`{path}` cannot be read ({})", error.desc()))?;
                walk(&mut inner, &format!("{path}/"), files, folders)?;
                if files.len() == before {
                    return Err(format!("`{path}` is an empty directory"));
                }
                folders.push(path);
            }
            S_IFLNK => return Err(format!("`{path}` is a symbolic link; write a copy instead")),
            _ => return Err(format!("`{path}` is a special file")),
        }
    }
    Ok(())
}
