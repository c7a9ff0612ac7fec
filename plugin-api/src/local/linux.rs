//! What the keeper needs of Linux. All but `Cpus::new` is async-signal-safe.

use std::fs::File;
use std::io;
use std::os::fd::RawFd;

use nix::fcntl::{OFlag, open};
use nix::libc;
use nix::sched::{CpuSet, sched_setaffinity};
use nix::sys::prctl;
use nix::sys::signal::Signal;
use nix::sys::stat::Mode;
use nix::unistd::{Pid, getppid};

pub use super::meter::Meter;

pub struct Cpus(Option<CpuSet>);

impl Cpus {
    pub fn new(cpus: &[usize]) -> io::Result<Self> {
        let mut set = CpuSet::new();
        cpus.iter().try_for_each(|&cpu| set.set(cpu))?;
        Ok(Self((!cpus.is_empty()).then_some(set)))
    }

    pub fn apply(&self) -> io::Result<()> {
        Ok(self.0.iter().try_for_each(|set| sched_setaffinity(Pid::from_raw(0), set))?)
    }
}

pub fn adopt_orphans() -> io::Result<()> {
    // Under the host's name, `pkill -9 metewand` would take the keepers along.
    prctl::set_name(c"mw-keeper")?;
    Ok(prctl::set_child_subreaper(true)?)
}

pub fn die_with(parent: Pid) -> io::Result<()> {
    prctl::set_pdeathsig(Signal::SIGKILL)?;
    if getppid() == parent { Ok(()) } else { Err(io::ErrorKind::BrokenPipe.into()) }
}

/// Keeps descriptors that the host itself inherited from reaching the worker (Linux 5.11 on).
pub fn close_on_exec_from(first: RawFd) {
    // SAFETY: it only sets a flag.
    unsafe { libc::syscall(libc::SYS_close_range, first, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) };
}

/// # Safety
/// Nothing may use those descriptors again.
pub unsafe fn close_from(first: RawFd) {
    // SAFETY: the caller's promise. `close_range` came with Linux 5.9; clusters run older ones.
    unsafe {
        if libc::syscall(libc::SYS_close_range, first, u32::MAX, 0) != 0 {
            (first..libc::getdtablesize()).for_each(|descriptor| _ = libc::close(descriptor));
        }
    }
}

pub fn each_child(visit: impl FnMut(Pid)) {
    if let Ok(list) = open(c"/proc/thread-self/children", OFlag::O_RDONLY, Mode::empty()) {
        super::procfs::each_pid(File::from(list), visit);
    }
}
