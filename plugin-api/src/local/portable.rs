//! What the keeper can do on any Unix: it sweeps the worker's process group, and no further.

use std::io;
use std::os::fd::RawFd;

use nix::libc;
use nix::unistd::Pid;

pub struct Meter;

impl Meter {
    pub fn new(_keeper: u32, _cores: usize) -> Self {
        Self
    }

    pub fn usage(&mut self, _: &crate::UsageQuery) -> crate::Usage {
        crate::Usage::default()
    }

    pub fn kill_known(&self) {}

    pub fn signal_all(&mut self, _: nix::sys::signal::Signal) {}
}

pub struct Cpus;

impl Cpus {
    pub fn new(_: &[usize]) -> io::Result<Self> {
        Ok(Self)
    }

    pub fn apply(&self) -> io::Result<()> {
        Ok(())
    }
}

pub fn adopt_orphans() -> io::Result<()> {
    Ok(())
}

pub fn die_with(_: Pid) -> io::Result<()> {
    Ok(())
}

pub fn close_on_exec_from(_: RawFd) {}

/// # Safety
/// Nothing may use those descriptors again.
pub unsafe fn close_from(first: RawFd) {
    // SAFETY: the caller's promise.
    unsafe { (first..libc::getdtablesize()).for_each(|descriptor| _ = libc::close(descriptor)) }
}

pub fn each_child(_: impl FnMut(Pid)) {}
