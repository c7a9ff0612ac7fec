//! Runs a worker on this machine, so that nothing it starts outlives it or the host.
//!
//! Between the host and each worker stands a keeper process, joined to the host by a socket. The
//! host sends it signals to pass on. It answers once, with the worker's exit status, after it has
//! swept up every descendant. If the host dies, the keeper reads the end of the socket and sweeps.

mod keeper;
#[cfg(target_os = "linux")]
mod meter;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod platform;
#[cfg(target_os = "linux")]
mod procfs;
mod refusal;
#[cfg(target_os = "linux")]
mod shares;
#[cfg(target_os = "linux")]
mod waiting;

use std::io::{self, ErrorKind, Read, Write};
use std::mem::take;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};

use command_fds::{CommandFdExt, FdMapping};
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use nix::poll::{PollFd, PollFlags, poll};

use crate::pipes::never_block;
use crate::{Error, Exit, Launch, Process, ProcessDescriptors, Result, Signal, Usage, UsageQuery};

/// A killed process can linger in the kernel, on a stuck disk say. The keeper waits on alone.
const RELEASE_WAIT_MS: u16 = 10_000;

/// Starts `launch.command` in its own process group, with only the given environment and
/// descriptors. It does not restrict what the worker can read or write.
pub fn spawn(mut launch: Launch) -> Result<Box<dyn Process>> {
    let descriptors = take(&mut launch.attachment.descriptors);
    let program = launch.command.first().ok_or_else(|| Error::new("the command is empty"))?;
    let process = start(program, &launch, descriptors)
        .map_err(|error| refusal::explain(error, program, &launch))?;
    let logs = process.descriptors();
    [logs.stdout, logs.stderr].into_iter().flatten().try_for_each(never_block)?;
    Ok(Box::new(process))
}

fn start(program: &str, launch: &Launch, descriptors: Vec<(RawFd, OwnedFd)>) -> io::Result<Local> {
    let (socket, keepers_socket) = UnixStream::pair()?;
    socket.set_nonblocking(true)?;

    let mut command = Command::new(program);
    command
        .args(launch.command.iter().skip(1))
        .current_dir(&launch.working_dir)
        .env_clear()
        .envs(&launch.environment)
        .envs(&launch.attachment.variables);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let (keepers_descriptor, cpus) =
        (keepers_socket.as_raw_fd(), platform::Cpus::new(&launch.cpus)?);
    // SAFETY: `split` makes only async-signal-safe calls, as the child of a threaded process must.
    unsafe { command.pre_exec(move || keeper::split(keepers_descriptor, &cpus)) };
    let _occupied: Vec<OwnedFd> = descriptors
        .iter()
        .map(|(number, _)| occupy(*number, &socket))
        .collect::<io::Result<_>>()?;
    let mappings =
        descriptors.into_iter().map(|(child_fd, parent_fd)| FdMapping { parent_fd, child_fd });
    command.fd_mappings(mappings.collect()).map_err(io::Error::other)?;

    let keeper = command.spawn()?;
    Ok(Local {
        meter: platform::Meter::new(keeper.id(), launch.cpus.len()),
        keeper,
        socket,
        exit: None,
    })
}

/// Takes `number` if it is free. `Command` hears of a failed exec through a descriptor of its own,
/// and an attachment with the same number would replace that.
fn occupy(number: RawFd, filler: impl AsFd) -> io::Result<OwnedFd> {
    let copy = fcntl(filler, FcntlArg::F_DUPFD_CLOEXEC(number))?;
    // SAFETY: the descriptor is new, so nothing else owns it.
    Ok(unsafe { OwnedFd::from_raw_fd(copy) })
}

struct Local {
    keeper: Child,
    socket: UnixStream,
    exit: Option<Exit>,
    meter: platform::Meter,
}

impl Process for Local {
    fn descriptors(&self) -> ProcessDescriptors<'_> {
        ProcessDescriptors {
            exit: self.socket.as_fd(),
            stdout: self.keeper.stdout.as_ref().map(AsFd::as_fd),
            stderr: self.keeper.stderr.as_ref().map(AsFd::as_fd),
        }
    }

    fn signal(&mut self, signal: Signal) -> Result<()> {
        let number = match signal {
            Signal::Terminate => libc::SIGTERM,
            Signal::Kill => libc::SIGKILL,
            Signal::Pause | Signal::Resume => {
                use nix::sys::signal::Signal::{SIGCONT, SIGSTOP};
                self.meter.signal_all(if signal == Signal::Pause { SIGSTOP } else { SIGCONT });
                return Ok(());
            }
        };
        self.socket.write_all(&[number as u8]).or_else(|error| match error.kind() {
            ErrorKind::BrokenPipe | ErrorKind::ConnectionReset => Ok(()),
            _ => Err(error.into()),
        })
    }

    fn usage(&mut self, query: &UsageQuery) -> Result<Usage> {
        Ok(self.meter.usage(query))
    }

    fn reap(&mut self) -> Result<Option<Exit>> {
        if self.exit.is_none() {
            let mut report = [0; 4];
            let reported = match self.socket.read_exact(&mut report) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(None),
                read => read.is_ok(),
            };
            // This fails only in a host that ignores SIGCHLD, where the kernel has done it.
            let _ = self.keeper.wait();
            // A keeper that was killed takes the worker with it, but has swept nothing.
            if !reported {
                self.meter.kill_known();
            }
            let status = if reported { i32::from_ne_bytes(report) } else { libc::SIGKILL };
            let status = ExitStatus::from_raw(status);
            self.exit = status.code().map(Exit::Code).or(status.signal().map(Exit::Signal));
        }
        Ok(self.exit)
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        if self.exit.is_none() && self.signal(Signal::Kill).is_ok() {
            let _ =
                poll(&mut [PollFd::new(self.socket.as_fd(), PollFlags::POLLIN)], RELEASE_WAIT_MS);
            let _ = self.reap();
        }
    }
}
