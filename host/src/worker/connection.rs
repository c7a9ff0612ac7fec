//! One request and its response, the clock around them, and the limits meanwhile.

use std::time::{Duration, Instant};

use metewand_plugin_api::{Channel, FramingFault, Kind, Received, Usage, UsageQuery};
use metewand_protocol::FrameError;
use metewand_runtime::{LineChannel, Reply};

use super::child::{Awaiting, Break, Child};
use super::gauge::Gauge;
use crate::system::Seat;

/// A child's memory can only be seen while it lives. Without a limit to enforce, the looks thin
/// out to the longer interval as a request goes on.
const SAMPLE_INTERVAL: (Duration, Duration) =
    (Duration::from_millis(10), Duration::from_millis(100));

pub struct Connection<'a> {
    pub child: Child<'a>,
    channel: Box<dyn Channel>,
    seat: &'a Seat,
    /// Whether the worker has made the host work during a request, by logging.
    is_demanding: bool,
    pub gauge: Gauge,
    pub memory_limit: Option<u64>,
    /// How long the next exchange may take.
    pub limit: Option<Limit>,
    /// How long the last exchange took, from the request's first byte to the response's last.
    pub elapsed: Duration,
}

#[derive(Clone, Copy)]
pub struct Limit {
    pub whole: Duration,
    /// The part that earlier exchanges have used up.
    pub spent: Duration,
}

impl From<Duration> for Limit {
    fn from(whole: Duration) -> Self {
        Self { whole, spent: Duration::ZERO }
    }
}

impl<'a> Connection<'a> {
    pub fn new(
        child: Child<'a>,
        channel: Box<dyn Channel>,
        seat: &'a Seat,
        memory_limit: Option<u64>,
    ) -> Self {
        Self {
            child,
            channel,
            seat,
            is_demanding: false,
            gauge: Gauge::default(),
            memory_limit,
            limit: None,
            elapsed: Duration::ZERO,
        }
    }

    /// Asks the launcher, and holds the answer to the memory limit.
    pub fn usage(&mut self, query: UsageQuery) -> Result<Usage, Break> {
        let mut usage =
            self.child.usage(&UsageQuery { memory_limit: self.memory_limit, ..query })?;
        self.gauge.note(&mut usage);
        // What it holds as the peak restarts is not yet this attempt's doing.
        match self
            .memory_limit
            .filter(|limit| !query.restart_peak && usage.peak_memory_bytes > Some(*limit))
        {
            Some(limit) => Err(Break::Memory(limit)),
            None => Ok(usage),
        }
    }

    fn next_sample(&self, elapsed: Duration) -> Duration {
        let (shortest, longest) = SAMPLE_INTERVAL;
        elapsed
            + if self.memory_limit.is_some() {
                shortest
            } else {
                (elapsed / 20).clamp(shortest, longest)
            }
    }
}

impl LineChannel for Connection<'_> {
    type Error = Break;

    fn exchange(&mut self, request: &[u8]) -> Result<Reply, Break> {
        self.child.resume()?;
        if self.is_demanding {
            self.seat.step_aside()
        } else {
            self.seat.sit_beside()
        }
        let transport = |error| Break::Plugin(Kind::Transport, error);
        let (signals, mut awake) = (self.child.signals, self.child.signals.stopwatch());
        let mut deadline =
            self.limit.map_or(Duration::MAX, |limit| limit.whole.saturating_sub(limit.spent));
        let (mut unsent, mut sample_at) = (request, self.next_sample(Duration::ZERO));
        self.elapsed = Duration::ZERO;
        let start = Instant::now();
        loop {
            if !unsent.is_empty() {
                unsent =
                    unsent.get(self.channel.send(unsent).map_err(transport)?..).unwrap_or_default();
            }
            let channel = self.channel.descriptors();
            let awaiting = Awaiting {
                reply: Some(channel.reply),
                room: (!unsent.is_empty()).then_some(channel.request),
                interruption: true,
            };
            let ready = self
                .child
                .wait(awaiting, Some(deadline.min(sample_at).saturating_sub(self.elapsed)))?;
            let received = if ready.reply || ready.exit {
                self.channel.receive().map_err(transport)?
            } else {
                Received::Nothing
            };
            self.elapsed = start.elapsed();

            let reply = match received {
                Received::Line { line, more } => Some(Reply::Line { line, more }),
                Received::Fault(FramingFault::OversizedLine) => {
                    Some(Reply::Fault(FrameError::OversizedLine))
                }
                Received::Fault(FramingFault::EarlyEof) => Some(Reply::Fault(FrameError::EarlyEof)),
                Received::Closed => Some(Reply::Closed),
                // Exit and end of file are different events: a stray process can hold the pipe.
                Received::Nothing => (ready.exit && !ready.reply).then_some(Reply::Closed),
            };
            if reply.is_none() {
                self.seat.step_aside();
                self.is_demanding |= ready.has_logs();
            }
            self.child.drain(&ready);
            if let Some(limit) = self.limit.filter(|_| self.elapsed >= deadline) {
                if !awake.was_suspended() {
                    return Err(Break::Timeout(limit.whole));
                }
                // The time that the host was stopped is not the worker's.
                (awake, deadline) = (signals.stopwatch(), self.elapsed.saturating_add(limit.whole));
            }
            match reply {
                Some(reply) => return Ok(reply),
                None if self.child.signals.interrupted() => return Err(Break::Interrupted),
                None if self.elapsed >= sample_at => {
                    self.usage(UsageQuery { memory: true, ..UsageQuery::default() })?;
                    self.elapsed = start.elapsed();
                    sample_at = self.next_sample(self.elapsed);
                }
                None => {}
            }
        }
    }
}
