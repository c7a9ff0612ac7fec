//! One writer at a time. A POSIX record lock ends with its process, is not inherited by workers,
//! and can be asked about without being taken.

use std::fs::File;
use std::path::Path;

use anyhow::{Result, bail};
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;

pub const FILE_NAME: &str = "metewand.lock";

pub fn acquire(dir: &Path) -> Result<File> {
    let file = File::options().read(true).append(true).create(true).open(dir.join(FILE_NAME))?;
    match fcntl(&file, FcntlArg::F_SETLK(&whole_file())) {
        Ok(_) => Ok(file),
        Err(Errno::EAGAIN | Errno::EACCES) => {
            let process = holder(&file).map(|pid| format!(" (process {pid})")).unwrap_or_default();
            bail!(
                "another run{process} holds it. Wait for that run, or choose another --output-dir"
            )
        }
        Err(error) => Err(error.into()),
    }
}

/// Only for a process that does not hold the lock: closing the file would release it.
pub fn is_held(dir: &Path) -> bool {
    File::open(dir.join(FILE_NAME)).is_ok_and(|file| holder(&file).is_some())
}

fn holder(file: &File) -> Option<libc::pid_t> {
    let mut lock = whole_file();
    fcntl(file, FcntlArg::F_GETLK(&mut lock)).ok()?;
    (lock.l_type != libc::F_UNLCK as libc::c_short).then_some(lock.l_pid)
}

fn whole_file() -> libc::flock {
    libc::flock {
        l_type: libc::F_WRLCK as libc::c_short,
        l_whence: libc::SEEK_SET as libc::c_short,
        l_start: 0,
        l_len: 0,
        l_pid: 0,
    }
}
