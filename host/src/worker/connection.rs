//! One request and its response, and the clock around them.

use std::time::{Duration, Instant};

use metewand_plugin_api::{Channel, FramingFault, Kind, Received};
use metewand_protocol::FrameError;
use metewand_runtime::{LineChannel, Reply};

use super::child::{Awaiting, Break, Child};

pub struct Connection<'a> {
    pub child: Child<'a>,
    channel: Box<dyn Channel>,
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
    pub fn new(child: Child<'a>, channel: Box<dyn Channel>) -> Self {
        Self { child, channel, limit: None, elapsed: Duration::ZERO }
    }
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
            let channel = self.channel.descriptors();
            let awaiting = Awaiting {
                reply: Some(channel.reply),
                room: (!unsent.is_empty()).then_some(channel.request),
                interruption: true,
            };
            let ready = self.child.wait(
                awaiting,
                self.limit.map(|limit| limit.whole.saturating_sub(limit.spent + start.elapsed())),
            )?;
            let received = if ready.reply || ready.exit {
                self.channel.receive().map_err(transport)?
            } else {
                Received::Nothing
            };
            self.elapsed = start.elapsed();
            self.child.drain(&ready);
            if let Some(limit) =
                self.limit.filter(|limit| limit.spent + self.elapsed >= limit.whole)
            {
                return Err(Break::Timeout(limit.whole));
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
                Received::Nothing if self.child.signals.interrupted() => {
                    return Err(Break::Interrupted);
                }
                Received::Nothing => continue,
            });
        }
    }
}
