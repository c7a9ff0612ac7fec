//! A folder that a worker fills and the host empties, again and again. It is kept open, as
//! opening it costs more than listing it.

use std::ffi::OsStr;
use std::fs::DirBuilder;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use nix::dir::Dir;
use nix::fcntl::OFlag;
use nix::sys::stat::Mode;
use nix::unistd::{UnlinkatFlags, unlinkat};

use super::{Stamp, platform, remove_tree};

/// Non-blocking, as opening a named pipe would otherwise wait for a writer.
pub const AS_FILE: OFlag = OFlag::O_NOFOLLOW.union(OFlag::O_CLOEXEC).union(OFlag::O_NONBLOCK);
pub const AS_FOLDER: OFlag = AS_FILE.union(OFlag::O_DIRECTORY);

pub struct OutputFolder {
    path: PathBuf,
    /// While it is open, no other folder can get its inode.
    held: Option<(Dir, Stamp)>,
}

impl OutputFolder {
    pub fn at(path: PathBuf) -> Self {
        Self { path, held: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The folder that is there now, which a worker may have put in place of ours.
    pub fn open(&mut self) -> io::Result<(&mut Dir, Stamp)> {
        let now = Stamp::from(&self.path.symlink_metadata()?);
        let dir = match self.held.take().filter(|(_, then)| then.is_same_inode(&now)) {
            Some((dir, _)) => dir,
            None => {
                let dir = Dir::open(&self.path, AS_FOLDER, Mode::empty())?;
                platform::spare_access_time(&dir);
                dir
            }
        };
        Ok((&mut self.held.insert((dir, now)).0, now))
    }

    /// Makes it if it is not there.
    pub fn empty(&mut self) -> io::Result<()> {
        if self.remove_entries().is_err() {
            remove_tree(&self.path)?;
            DirBuilder::new().recursive(true).mode(0o700).create(&self.path)?;
        }
        Ok(())
    }

    fn remove_entries(&mut self) -> io::Result<()> {
        let (dir, stamp) = self.open()?;
        if !stamp.gives_its_owner_all_rights() {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let mut resisting = Vec::new();
        for entry in dir.iter().collect::<Result<Vec<_>, _>>()? {
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            if name != "."
                && name != ".."
                && unlinkat(&*dir, name, UnlinkatFlags::NoRemoveDir).is_err()
            {
                resisting.push(name.to_owned());
            }
        }
        resisting.iter().try_for_each(|name| remove_tree(&self.path.join(name)))
    }
}
