use metewand_plugin_api::*;
use nix::fcntl::{FcntlArg, OFlag, fcntl};

use crate::{Flaw, Flawed, assert_caught, flawed};

const FLAWS: &[Flaw] = &[
    ("unnamed", "carry whole lines", "names no attached descriptor"),
    ("keeps newline", "carry whole lines", "expected Line"),
    ("receive waits", "carry whole lines", "no call may wait"),
    ("impatient", "join the fragments", "expected Nothing"),
    ("no more", "tell of bytes after a line", "more: true"),
    ("short lines", "carry the longest line", "found Fault"),
    ("no faults", "refuse an oversized line", "found Closed"),
    ("no faults", "tell of a line that is cut off", "found Closed"),
    ("no close", "tell of a close", "expected Closed"),
    ("send waits", "send 1 MiB", "no call may wait"),
    ("skips", "send 1 MiB", "other bytes"),
    ("broken pipe", "take all that is sent", "broken pipe"),
];

#[test]
fn each_flaw_of_a_transport_is_caught() {
    assert_caught(Kind::Transport, || Catalog::new("1").transport("flawed", flawed), FLAWS);
}

impl Transport for Flawed {
    fn open(&self) -> Result<(Box<dyn Channel>, Attachment)> {
        let (inner, mut attachment) = pipes(3, 4)?;
        let block = |end| _ = fcntl(end, FcntlArg::F_SETFL(OFlag::empty())).unwrap();
        match self.flaw.as_str() {
            "unnamed" => attachment.variables.clear(),
            "receive waits" => block(inner.descriptors().reply),
            "send waits" => block(inner.descriptors().request),
            _ => {}
        }
        Ok((Box::new(Relay(self.flaw.clone(), inner)), attachment))
    }
}

struct Relay(String, Box<dyn Channel>);

impl Channel for Relay {
    fn descriptors(&self) -> ChannelDescriptors<'_> {
        self.1.descriptors()
    }

    fn send(&mut self, bytes: &[u8]) -> Result<usize> {
        match self.0.as_str() {
            "broken pipe" => match nix::unistd::write(self.1.descriptors().request, bytes) {
                Err(nix::Error::EPIPE) => Err(Error::new("broken pipe")),
                written => Ok(written.unwrap_or(0)),
            },
            "skips" if bytes.len() == 1 << 20 => Ok(1),
            _ => self.1.send(bytes),
        }
    }

    fn receive(&mut self) -> Result<Received> {
        use Received::*;
        Ok(match (self.0.as_str(), self.1.receive()?) {
            ("keeps newline", Line { line, more }) => {
                Line { line: [line, vec![b'\n']].concat(), more }
            }
            ("no more", Line { line, .. }) => Line { line, more: false },
            ("short lines", Line { line, .. }) if line.len() > 1000 => {
                Fault(FramingFault::OversizedLine)
            }
            ("impatient", Nothing) | ("no close", Closed) => Fault(FramingFault::EarlyEof),
            ("no faults", Fault(_)) => Closed,
            (_, received) => received,
        })
    }
}
