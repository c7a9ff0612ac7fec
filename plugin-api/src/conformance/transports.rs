//! What a transport promises, checked by playing the worker.

use std::fs::File;
use std::io::Write;
use std::thread;

use metewand_protocol::MAX_LINE_BYTES;

use super::waiting::{Deadline, read_until};
use super::{Candidate, Check, require, same};
use crate::{
    Attachment, Channel, Error, FramingFault, READ_FD_VARIABLE, Received, Result, Transport,
    WRITE_FD_VARIABLE,
};

pub const CHECKS: &[Check] = &[
    ("carry whole lines both ways", whole),
    ("join the fragments of a line", fragmented),
    ("tell of bytes after a line", extra),
    ("carry the longest line allowed", longest),
    ("refuse an oversized line", oversized),
    ("tell of a line that is cut off", cut_off),
    ("tell of a close", close),
    ("send 1 MiB without waiting for a reader", unread),
    ("take all that is sent to a worker that is gone", gone),
];

struct Host {
    channel: Box<dyn Channel>,
    _transport: Box<dyn Transport>,
}

struct Worker {
    requests: File,
    replies: File,
    _attachment: Attachment,
}

fn open(candidate: &Candidate) -> Result<(Host, Worker)> {
    let transport = candidate.library.transport(&candidate.info.name, &candidate.setups[0])?;
    let (channel, attachment) = transport.open()?;
    let end = |variable: &str| -> Result<File> {
        let named = attachment.variables.get(variable).and_then(|number| number.parse().ok());
        let (_, descriptor) = (attachment.descriptors.iter())
            .find(|(number, _)| Some(*number) == named)
            .ok_or_else(|| Error::new(format!("{variable} names no attached descriptor")))?;
        Ok(descriptor.try_clone()?.into())
    };
    let (requests, replies) = (end(READ_FD_VARIABLE)?, end(WRITE_FD_VARIABLE)?);
    let worker = Worker { requests, replies, _attachment: attachment };
    Ok((Host { channel, _transport: transport }, worker))
}

impl Host {
    /// Offers `bytes` once, and gives what is left.
    fn offer<'a>(&mut self, bytes: &'a [u8]) -> Result<&'a [u8]> {
        let taken = self.channel.send(bytes)?;
        bytes.get(taken..).ok_or_else(|| Error::new("`send` took more than it was given"))
    }

    fn send(&mut self, mut bytes: &[u8]) -> Result<()> {
        let deadline = Deadline::start();
        while !bytes.is_empty() {
            deadline.writable(self.channel.descriptors().request, "`send` to take the rest")?;
            bytes = self.offer(bytes)?;
        }
        Ok(())
    }

    fn receive(&mut self) -> Result<Received> {
        let deadline = Deadline::start();
        loop {
            deadline.readable(self.channel.descriptors().reply, "something to receive")?;
            match self.channel.receive()? {
                Received::Nothing => {}
                received => return Ok(received),
            }
        }
    }
}

fn line(text: &str, more: bool) -> Received {
    Received::Line { line: text.into(), more }
}

/// A line of `length` bytes with its newline, in which a lost or repeated stretch shows.
fn long_line(length: usize) -> String {
    ('a'..='w').cycle().take(length - 1).chain(['\n']).collect()
}

/// What the host first receives from a worker that writes `text` and exits.
fn last_words(candidate: &Candidate, text: String) -> Result<Received> {
    let (mut host, mut worker) = open(candidate)?;
    thread::spawn(move || {
        // The host may rightly stop reading.
        let _ = worker.replies.write_all(text.as_bytes());
        drop(worker);
    });
    host.receive()
}

fn whole(candidate: &Candidate) -> Result<()> {
    let (mut host, mut worker) = open(candidate)?;
    for text in [r#"{"id":"0"}"#, r#" {"id": "é"} "#] {
        let sent = format!("{text}\n");
        same(host.channel.receive()?, Received::Nothing)?;
        host.send(sent.as_bytes())?;
        same(&read_until(&worker.requests, "\n", "the request")?, &sent)?;
        worker.replies.write_all(sent.as_bytes())?;
        same(host.receive()?, line(text, false))?;
    }
    Ok(())
}

fn fragmented(candidate: &Candidate) -> Result<()> {
    let (mut host, mut worker) = open(candidate)?;
    let text = r#"{"id":"é"}"#;
    for byte in text.bytes() {
        worker.replies.write_all(&[byte])?;
        same(host.channel.receive()?, Received::Nothing)?;
    }
    worker.replies.write_all(b"\n")?;
    same(host.receive()?, line(text, false))
}

fn extra(candidate: &Candidate) -> Result<()> {
    for text in ["{}\n{}\n", "{}\n{"] {
        let (mut host, mut worker) = open(candidate)?;
        worker.replies.write_all(text.as_bytes())?;
        same(host.receive()?, line("{}", true))?;
    }
    Ok(())
}

fn longest(candidate: &Candidate) -> Result<()> {
    let text = long_line(MAX_LINE_BYTES);
    same(last_words(candidate, text.clone())?, line(text.trim_end(), false))
}

fn oversized(candidate: &Candidate) -> Result<()> {
    let received = last_words(candidate, long_line(MAX_LINE_BYTES + 1))?;
    same(received, Received::Fault(FramingFault::OversizedLine))
}

fn cut_off(candidate: &Candidate) -> Result<()> {
    same(last_words(candidate, "{".into())?, Received::Fault(FramingFault::EarlyEof))
}

fn close(candidate: &Candidate) -> Result<()> {
    same(last_words(candidate, String::new())?, Received::Closed)
}

fn unread(candidate: &Candidate) -> Result<()> {
    let (mut host, worker) = open(candidate)?;
    let text = long_line(MAX_LINE_BYTES);
    let (mut rest, mut before) = (text.as_bytes(), usize::MAX);
    while (1..before).contains(&rest.len()) {
        before = rest.len();
        rest = host.offer(rest)?;
    }
    let reader = thread::spawn(move || read_until(&worker.requests, "\n", "the whole request"));
    host.send(rest)?;
    let read = reader.join().map_err(|_| Error::new("the reader panicked"))??;
    require(read == text, "the worker read other bytes than were sent")
}

fn gone(candidate: &Candidate) -> Result<()> {
    let (mut host, worker) = open(candidate)?;
    drop(worker);
    host.send(long_line(MAX_LINE_BYTES).as_bytes())
}
