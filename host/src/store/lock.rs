//! One writer at a time, on whatever host.
//!
//! A POSIX record lock ends with its process, is not inherited by workers, and can be asked about
//! without being taken. But it stays on one host under NFS's `nolock` and `local_lock`, Lustre's
//! `localflock` and FUSE, and Lustre's `noflock` has none. So a writer also names itself in a
//! marker file, and then looks for others' markers. A marker is empty, to fit on a full disk.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use nix::sys::signal::kill;
use nix::unistd::{Pid, gethostname};

use crate::system::{has_network_locks, is_on_local_disk};

/// A marker's name is this, then the [`lock_scope`], the process and the host, joined by dots.
pub const FILE_NAME: &str = "metewand.lock";
const UNKNOWN_SCOPE: &str = "unknown";

pub struct Lock {
    _file: File,
    marker: PathBuf,
    /// False if the file system has no record locks.
    pub has_record_lock: bool,
}

struct Marker {
    path: PathBuf,
    lock_scope: String,
    process: i32,
    host: String,
}

pub fn acquire(dir: &Path) -> Result<Lock> {
    const WAIT: &str = "Wait for that run, or choose another --output-dir";
    let file = File::options().read(true).append(true).create(true).open(dir.join(FILE_NAME))?;
    let has_record_lock = match fcntl(&file, FcntlArg::F_SETLK(&whole_file())) {
        Ok(_) => true,
        Err(Errno::ENOSYS | Errno::EINVAL | Errno::ENOLCK | Errno::EOPNOTSUPP) => false,
        Err(Errno::EAGAIN | Errno::EACCES) => {
            let process = holder(&file).map(|pid| format!(" (process {pid})")).unwrap_or_default();
            bail!("another run{process} holds it. {WAIT}")
        }
        Err(error) => return Err(error.into()),
    };
    let scope = if has_record_lock { lock_scope(dir) } else { UNKNOWN_SCOPE };
    let marker = dir.join(format!("{FILE_NAME}.{scope}.{}.{}", std::process::id(), host()));
    File::create(&marker)?;
    let lock = Lock { _file: file, marker, has_record_lock };
    for other in markers(dir).filter(|other| other.path != lock.marker) {
        if other.may_be_of_an_unseen_writer(scope) {
            let Marker { process, host, path, .. } = other;
            bail!(
                "another run (process {process} on {host}) holds it. {WAIT}\nIf that process was killed, remove {}",
                path.display()
            );
        }
        let _ = fs::remove_file(other.path);
    }
    Ok(lock)
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.marker);
    }
}

/// Only for a process that does not hold the lock: closing the file would release it.
pub fn is_held(dir: &Path) -> bool {
    has_unseen_writer(dir)
        || File::open(dir.join(FILE_NAME)).is_ok_and(|file| holder(&file).is_some())
}

/// Whether there may be a writer whose locks, SQLite's among them, do not reach this process.
pub fn has_unseen_writer(dir: &Path) -> bool {
    markers(dir).any(|marker| marker.may_be_of_an_unseen_writer(lock_scope(dir)))
}

/// For a store whose earlier writers are known to have ended.
pub fn remove_markers(dir: &Path) -> std::io::Result<()> {
    markers(dir).try_for_each(|marker| fs::remove_file(marker.path))
}

impl Marker {
    /// A marker of another host never expires, since a suspended run would write on afterwards.
    fn may_be_of_an_unseen_writer(&self, our_scope: &str) -> bool {
        (self.lock_scope != our_scope || our_scope == UNKNOWN_SCOPE)
            && (self.host != host() || kill(Pid::from_raw(self.process), None) != Err(Errno::ESRCH))
    }
}

/// How far record locks in `dir` reach. Two processes with the same known scope see each other's.
fn lock_scope(dir: &Path) -> &'static str {
    if is_on_local_disk(dir) {
        "disk"
    } else if has_network_locks(dir) {
        "network"
    } else {
        UNKNOWN_SCOPE
    }
}

fn markers(dir: &Path) -> impl Iterator<Item = Marker> {
    dir.read_dir().into_iter().flatten().flatten().filter_map(|entry| {
        let name = entry.file_name();
        let mut parts = name.to_str()?.strip_prefix(FILE_NAME)?.splitn(4, '.').skip(1);
        Some(Marker {
            path: entry.path(),
            lock_scope: parts.next()?.to_owned(),
            process: parts.next()?.parse().ok()?,
            host: parts.next()?.to_owned(),
        })
    })
}

/// The host's name and this process's PID namespace. A container may have the name of its host,
/// and yet not see the processes there.
fn host() -> String {
    let name = gethostname().unwrap_or_default().to_string_lossy().replace('/', "_");
    let namespace = fs::metadata("/proc/self/ns/pid").map_or(0, |link| link.ino());
    format!("{name},pidns={namespace}")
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
