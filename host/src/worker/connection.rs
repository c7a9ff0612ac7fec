//! The one place where the host waits on a worker, and where the clock is read.

use std::time::{Duration, Instant};

use metewand_plugin_api::{Channel, Exit, FramingFault, Kind, Process, Received, Signal};
use metewand_protocol::FrameError;
use metewand_runtime::{LineChannel, Reply};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::logs::Capture;
use crate::system::Signals;

/// How long a worker has to end after TERM.
const GRACE: Duration = Duration::from_secs(1);
/// A killed process can linger in the kernel, on a stuck disk say. The run does not wait for it.
const KILL_WAIT: Duration = Duration::from_secs(10);

pub struct Connection<'a> {
    process: Box<dyn Process>,
    channel: Box<dyn Channel>,
    signals: &'a Signals,
    pub stdout: Capture,
    pub stderr: Capture,
    /// How long the next exchange may take.
    pub limit: Option<Duration>,
    /// How long the last exchange took, from the request's first byte to the response's last.
    pub elapsed: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum Break {
    #[error("no answer within {0:?}")]
    Timeout(Duration),
    #[error("interrupted")]
    Interrupted,
    #[error("{1}")]
    Plugin(Kind, metewand_plugin_api::Error),
    #[error("cannot wait for a worker: {0}")]
    Wait(Errno),
}

/// What is waited for, besides the worker's exit and its logs.
#[derive(Clone, Copy, PartialEq)]
enum Awaiting {
    Exit,
    Reply,
    ReplyOrRoom,
}

struct Ready {
    reply: bool,
    exit: bool,
    stdout: bool,
    stderr: bool,
}

impl LineChannel for Connection<'_> {
    type Error = Break;

    fn exchange(&mut self, request: &[u8]) -> Result<Reply, Break> {
        let transport = |error| Break::Plugin(Kind::Transport, error);
        let mut unsent = request;
        let start = Instant::now();
        loop {
            if !unsent.is_empty() {
                unsent =
                    unsent.get(self.channel.send(unsent).map_err(transport)?..).unwrap_or_default();
            }
            let awaiting = if unsent.is_empty() { Awaiting::Reply } else { Awaiting::ReplyOrRoom };
            let ready =
                self.wait(awaiting, self.limit.map(|limit| limit.saturating_sub(start.elapsed())))?;
            let received = if ready.reply || ready.exit {
                self.channel.receive().map_err(transport)?
            } else {
                Received::Nothing
            };
            self.elapsed = start.elapsed();
            self.drain(&ready);
            if let Some(limit) = self.limit.filter(|limit| self.elapsed >= *limit) {
                return Err(Break::Timeout(limit));
            }
            return Ok(match received {
                Received::Line { line, more } => Reply::Line { line, more },
                Received::Fault(FramingFault::OversizedLine) => {
                    Reply::Fault(FrameError::OversizedLine)
                }
                Received::Fault(FramingFault::EarlyEof) => Reply::Fault(FrameError::EarlyEof),
                Received::Closed => Reply::Closed,
                // Exit and end of file are different events: a stray process can hold the pipe.
                Received::Nothing if ready.exit && !ready.reply => Reply::Closed,
                Received::Nothing if self.signals.interrupted() => return Err(Break::Interrupted),
                Received::Nothing => continue,
            });
        }
    }
}

impl<'a> Connection<'a> {
    pub fn new(process: Box<dyn Process>, channel: Box<dyn Channel>, signals: &'a Signals) -> Self {
        Self {
            process,
            channel,
            signals,
            stdout: Capture::default(),
            stderr: Capture::default(),
            limit: None,
            elapsed: Duration::ZERO,
        }
    }

    /// How the worker exited, if it does so within `limit`.
    pub fn await_exit(&mut self, limit: Duration) -> Result<Option<Exit>, Break> {
        let start = Instant::now();
        loop {
            let ready = self.wait(Awaiting::Exit, Some(limit.saturating_sub(start.elapsed())))?;
            self.drain(&ready);
            let exit = if ready.exit {
                self.process.reap().map_err(|error| Break::Plugin(Kind::Launcher, error))?
            } else {
                None
            };
            if exit.is_some() || start.elapsed() >= limit {
                return Ok(exit);
            }
        }
    }

    /// Ends the worker and all that it started. Should the launcher fail at that, dropping its
    /// handle is the last resort, so errors change nothing here.
    pub fn terminate(&mut self) {
        for (signal, limit) in [(Signal::Terminate, GRACE), (Signal::Kill, KILL_WAIT)] {
            if self.process.signal(signal).is_ok() && matches!(self.await_exit(limit), Ok(Some(_)))
            {
                break;
            }
        }
    }

    fn wait(&self, awaiting: Awaiting, limit: Option<Duration>) -> Result<Ready, Break> {
        let (process, channel) = (self.process.descriptors(), self.channel.descriptors());
        let talking = awaiting != Awaiting::Exit;
        // The kernel looks in this order, so all that was logged before a reply is seen with it.
        let wanted = [
            talking.then_some((channel.reply, PollFlags::POLLIN)),
            Some((process.exit, PollFlags::POLLIN)),
            process.stdout.filter(|_| !self.stdout.closed).map(|log| (log, PollFlags::POLLIN)),
            process.stderr.filter(|_| !self.stderr.closed).map(|log| (log, PollFlags::POLLIN)),
            talking.then_some((self.signals.descriptor(), PollFlags::POLLIN)),
            (awaiting == Awaiting::ReplyOrRoom).then_some((channel.request, PollFlags::POLLOUT)),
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

    fn drain(&mut self, ready: &Ready) {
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
}
