//! The keeper. It is a fork of the threaded host that never execs, so all here is
//! async-signal-safe: system calls only, and no allocation.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::RawFd;
use std::ptr::{null, null_mut};

use nix::errno::Errno;
use nix::libc::{self, c_int, pid_t};
use nix::sys::signal::{SigHandler, SigSet, Signal, kill, killpg, signal};
use nix::unistd::{ForkResult, Pid, fork, getpid, setpgid};

use super::platform::{self, Cpus};

/// Where the keeper puts its socket, having closed all else.
const SOCKET: RawFd = 0;

/// Linux's last real-time signal. A system with fewer refuses the rest.
const LAST_SIGNAL: c_int = 64;

/// Forks. The parent stays as the keeper and never returns; the child returns, to be the worker.
pub fn split(socket: RawFd, cpus: &Cpus) -> io::Result<()> {
    // The host's handlers must not run here, and no child's exit may slip by unseen.
    SigSet::all().thread_set_mask()?;
    // Before the fork: were SIGCHLD still ignored, a quick worker's status would be discarded.
    extern "C" fn wake(_: c_int) {}
    // SAFETY: the handler does nothing.
    unsafe { signal(Signal::SIGCHLD, SigHandler::Handler(wake)) }?;
    cpus.apply()?;
    platform::adopt_orphans()?;
    let keeper = getpid();
    // SAFETY: this process has one thread, and both halves go on with async-signal-safe calls.
    if let ForkResult::Parent { child } = unsafe { fork() }? {
        keep(socket, child);
    }
    setpgid(Pid::from_raw(0), Pid::from_raw(0))?;
    platform::die_with(keeper)?;
    platform::close_on_exec_from(3);
    for each in 1..=LAST_SIGNAL {
        // SAFETY: the default disposition runs no code of ours. KILL and STOP refuse, rightly.
        unsafe { libc::signal(each, libc::SIG_DFL) };
    }
    Ok(SigSet::empty().thread_set_mask()?)
}

fn keep(socket: RawFd, worker: Pid) -> ! {
    // Also done here, as a signal for the group may come before the worker has run at all.
    let _ = setpgid(worker, worker);
    // SAFETY: no Rust value in this process uses a descriptor again.
    unsafe {
        libc::dup2(socket, SOCKET);
        platform::close_from(SOCKET + 1);
    }
    let status = supervise(worker);
    sweep(worker);
    // SAFETY: the four bytes are those of `status`.
    unsafe {
        libc::write(SOCKET, status.to_ne_bytes().as_ptr().cast(), 4);
        libc::_exit(0)
    }
}

/// Passes on the host's signals until the worker exits, and gives its wait status.
fn supervise(worker: Pid) -> c_int {
    let mut flags = libc::WNOHANG;
    loop {
        while let Some((child, status)) = wait_for_any(flags) {
            if child == worker.as_raw() {
                return status;
            }
        }
        if let Some(order) = next_order() {
            let _ = killpg(worker, order);
            if order == Signal::SIGKILL {
                // It may have left its group.
                let _ = kill(worker, order);
                flags = 0;
            }
        }
    }
}

/// Waits for a signal to pass on; None if a child changed state first.
fn next_order() -> Option<Signal> {
    let mut while_waiting = SigSet::all();
    while_waiting.remove(Signal::SIGCHLD);
    let (mut readable, mut order) = (MaybeUninit::<libc::fd_set>::zeroed(), 0_u8);
    // SAFETY: each pointer is to a live local of the right type, and a zeroed set is an empty one.
    let count = unsafe {
        libc::FD_SET(SOCKET, readable.as_mut_ptr());
        if libc::pselect(
            SOCKET + 1,
            readable.as_mut_ptr(),
            null_mut(),
            null_mut(),
            null(),
            while_waiting.as_ref(),
        ) < 0
        {
            return None;
        }
        libc::read(SOCKET, (&raw mut order).cast(), 1)
    };
    // The end of the socket means that the host is gone.
    Some(if count == 1 && c_int::from(order) == libc::SIGTERM {
        Signal::SIGTERM
    } else {
        Signal::SIGKILL
    })
}

/// Kills every descendant. Each death hands that process's children to the keeper, so this goes
/// on until it has none.
fn sweep(worker: Pid) {
    let _ = killpg(worker, Signal::SIGKILL);
    loop {
        let mut killed = 0;
        platform::each_child(|child| killed += usize::from(kill(child, Signal::SIGKILL).is_ok()));
        if killed == 0 {
            return;
        }
        wait_for_any(0);
        while wait_for_any(libc::WNOHANG).is_some() {}
    }
}

fn wait_for_any(flags: c_int) -> Option<(pid_t, c_int)> {
    let mut status = 0;
    // SAFETY: `status` is a live integer.
    let child = Errno::result(unsafe { libc::waitpid(-1, &mut status, flags) }).ok()?;
    (child > 0).then_some((child, status))
}
