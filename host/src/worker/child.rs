//! A launched process with its logs: the one place where the host waits.

use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};

use metewand_plugin_api::{Exit, Kind, Process, Signal, Usage, UsageQuery};
use metewand_protocol::Role;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::Secrets;
use super::logs::Capture;
use crate::record::{Log, Stream};
use crate::system::Signals;

/// How long a process has to end after TERM.
const GRACE: Duration = Duration::from_secs(1);
/// A killed process can linger in the kernel, on a stuck disk say. The run does not wait for it.
const KILL_WAIT: Duration = Duration::from_secs(10);

pub struct Child<'a> {
    process: Box<dyn Process>,
    pub signals: &'a Signals,
    is_paused: bool,
    pub stdout: Capture,
    pub stderr: Capture,
}

#[derive(Debug, thiserror::Error)]
pub enum Break {
    #[error("no answer within {0:?}")]
    Timeout(Duration),
    #[error("more than {0} bytes of memory")]
    Memory(u64),
    #[error("interrupted")]
    Interrupted,
    #[error("{1}")]
    Plugin(Kind, metewand_plugin_api::Error),
    #[error("cannot wait for a worker: {0}")]
    Wait(Errno),
}

/// What is waited for, besides the exit and the logs.
#[derive(Clone, Copy, Default)]
pub struct Awaiting<'a> {
    pub reply: Option<BorrowedFd<'a>>,
    pub room: Option<BorrowedFd<'a>>,
    pub interruption: bool,
}

pub struct Ready {
    pub reply: bool,
    pub exit: bool,
    stdout: bool,
    stderr: bool,
}

impl Ready {
    pub fn has_logs(&self) -> bool {
        self.stdout || self.stderr
    }
}

impl<'a> Child<'a> {
    pub fn new(process: Box<dyn Process>, signals: &'a Signals) -> Self {
        Self {
            process,
            signals,
            is_paused: false,
            stdout: Capture::default(),
            stderr: Capture::default(),
        }
    }

    /// How the process exited, if it does so within `limit`. Without one, Ctrl-C ends the wait.
    pub fn await_exit(&mut self, limit: Option<Duration>) -> Result<Option<Exit>, Break> {
        let start = Instant::now();
        let awaiting = Awaiting { interruption: limit.is_none(), ..Awaiting::default() };
        loop {
            let ready =
                self.wait(awaiting, limit.map(|limit| limit.saturating_sub(start.elapsed())))?;
            self.drain(&ready);
            let exit = if ready.exit {
                self.process.reap().map_err(|error| Break::Plugin(Kind::Launcher, error))?
            } else {
                None
            };
            if exit.is_some() || limit.is_some_and(|limit| start.elapsed() >= limit) {
                return Ok(exit);
            }
            if awaiting.interruption && self.signals.interrupted() {
                return Err(Break::Interrupted);
            }
        }
    }

    /// Ends the process and all that it started. Should the launcher fail at that, dropping its
    /// handle is the last resort, so errors change nothing here.
    pub fn terminate(&mut self) {
        let _ = self.resume();
        for (signal, limit) in [(Signal::Terminate, GRACE), (Signal::Kill, KILL_WAIT)] {
            if self.process.signal(signal).is_ok()
                && matches!(self.await_exit(Some(limit)), Ok(Some(_)))
            {
                break;
            }
        }
    }

    /// A launcher that cannot pause a process leaves it running.
    pub fn pause(&mut self) {
        self.is_paused = self.is_paused || self.process.signal(Signal::Pause).is_ok();
    }

    pub fn resume(&mut self) -> Result<(), Break> {
        let resumed =
            std::mem::take(&mut self.is_paused).then(|| self.process.signal(Signal::Resume));
        resumed.unwrap_or(Ok(())).map_err(|error| Break::Plugin(Kind::Launcher, error))
    }

    pub fn usage(&mut self, query: &UsageQuery) -> Result<Usage, Break> {
        self.process.usage(query).map_err(|error| Break::Plugin(Kind::Launcher, error))
    }

    pub fn wait(&self, awaiting: Awaiting, limit: Option<Duration>) -> Result<Ready, Break> {
        let process = self.process.descriptors();
        let readable = |descriptor| (descriptor, PollFlags::POLLIN);
        // The kernel looks in this order, so all that was logged before a reply is seen with it.
        let wanted = [
            awaiting.reply.map(readable),
            Some(readable(process.exit)),
            process.stdout.filter(|_| !self.stdout.closed).map(readable),
            process.stderr.filter(|_| !self.stderr.closed).map(readable),
            awaiting.interruption.then(|| readable(self.signals.descriptor())),
            awaiting.room.map(|descriptor| (descriptor, PollFlags::POLLOUT)),
        ];
        let mut polled: Vec<_> = wanted
            .iter()
            .flatten()
            .map(|&(descriptor, flags)| PollFd::new(descriptor, flags))
            .collect();
        let rounded_up = |limit: Duration| {
            PollTimeout::try_from(limit.as_nanos().div_ceil(1_000_000)).unwrap_or(PollTimeout::MAX)
        };
        match poll(&mut polled, limit.map_or(PollTimeout::NONE, rounded_up)) {
            Ok(_) | Err(Errno::EINTR) => {}
            Err(error) => return Err(Break::Wait(error)),
        }
        let mut answers = polled.iter().map(|descriptor| descriptor.any().unwrap_or(true));
        let [reply, exit, stdout, stderr, ..] =
            wanted.map(|wanted| wanted.is_some() && answers.next() == Some(true));
        Ok(Ready { reply, exit, stdout, stderr })
    }

    pub fn drain(&mut self, ready: &Ready) {
        let process = self.process.descriptors();
        for (is_ready, capture, log) in [
            (ready.stdout, &mut self.stdout, process.stdout),
            (ready.stderr, &mut self.stderr, process.stderr),
        ] {
            if let Some(log) = log.filter(|_| is_ready) {
                capture.drain(log);
            }
        }
    }

    /// What the process has logged since the last call.
    pub fn take_logs(
        &mut self,
        role: Role,
        secrets: &Secrets,
    ) -> impl Iterator<Item = Log> + use<> {
        [
            self.stdout.take(role, Stream::Stdout, secrets),
            self.stderr.take(role, Stream::Stderr, secrets),
        ]
        .into_iter()
        .flatten()
    }
}
