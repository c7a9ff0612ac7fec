//! A channel over a pair of pipes, which most transports can build on.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Write};
use std::os::fd::{AsFd, BorrowedFd, RawFd};

use metewand_protocol::LineBuffer;
use nix::fcntl::{FcntlArg, OFlag, fcntl};

use crate::{
    Attachment, Channel, ChannelDescriptors, FramingFault, READ_FD_VARIABLE, Received, Result,
    WRITE_FD_VARIABLE,
};

/// Two pipes. The worker reads requests from its descriptor `read` and writes responses to
/// `write`, and the protocol's two variables say so.
pub fn pipes(read: RawFd, write: RawFd) -> Result<(Box<dyn Channel>, Attachment)> {
    let ((their_requests, requests), (replies, their_replies)) = (io::pipe()?, io::pipe()?);
    never_block(requests.as_fd())?;
    never_block(replies.as_fd())?;
    let attachment = Attachment {
        descriptors: vec![(read, their_requests.into()), (write, their_replies.into())],
        variables: [(READ_FD_VARIABLE, read), (WRITE_FD_VARIABLE, write)]
            .map(|(name, number)| (name.to_owned(), number.to_string()))
            .into(),
    };
    Ok((Box::new(Pipes { requests, replies, buffer: LineBuffer::default() }), attachment))
}

pub(crate) fn never_block(descriptor: BorrowedFd) -> io::Result<()> {
    fcntl(descriptor, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
    Ok(())
}

struct Pipes {
    requests: PipeWriter,
    replies: PipeReader,
    buffer: LineBuffer,
}

impl Channel for Pipes {
    fn descriptors(&self) -> ChannelDescriptors<'_> {
        ChannelDescriptors { reply: self.replies.as_fd(), request: self.requests.as_fd() }
    }

    fn send(&mut self, bytes: &[u8]) -> Result<usize> {
        self.requests.write(bytes).or_else(|error| match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::Interrupted => Ok(0),
            ErrorKind::BrokenPipe => Ok(bytes.len()),
            _ => Err(error.into()),
        })
    }

    fn receive(&mut self) -> Result<Received> {
        loop {
            match self.buffer.next_line().map(|line| line.map(<[u8]>::to_vec)) {
                Ok(Some(line)) => {
                    return Ok(Received::Line { line, more: !self.buffer.is_empty() });
                }
                Ok(None) => {}
                Err(_) => return Ok(Received::Fault(FramingFault::OversizedLine)),
            }
            match self.buffer.fill(&mut self.replies) {
                Ok(0) if self.buffer.is_empty() => return Ok(Received::Closed),
                Ok(0) => return Ok(Received::Fault(FramingFault::EarlyEof)),
                Ok(_) => {}
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
                {
                    return Ok(Received::Nothing);
                }
                Err(error) => return Err(error.into()),
            }
        }
    }
}
