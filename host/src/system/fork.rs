//! Starts a child whose peak memory is its own.

use std::os::unix::process::CommandExt;
use std::process::Command;

/// At `exec`, the kernel starts a process's `ru_maxrss` from the peak of the memory that it leaves.
/// After `posix_spawn` that is all of the parent's; after `fork`, only the pages it had written.
pub fn start_by_fork(command: &mut Command) {
    // SAFETY: the hook does nothing. That there is one rules out `posix_spawn`.
    unsafe { command.pre_exec(|| Ok(())) };
}
