//! Starts a real worker on two pipes and talks to it with blocking reads.

#![allow(dead_code, reason = "each test file uses only a part")]

use std::io::{self, PipeReader, PipeWriter, Write};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};

use command_fds::{CommandFdExt, FdMapping};
use metewand_protocol::json::Object;
use metewand_protocol::{
    Digest, FrameError, LineBuffer, ProblemContractId, READ_FD_VARIABLE, Role, ShutdownRequest,
    WRITE_FD_VARIABLE, WorkerId,
};
use metewand_runtime::{LineChannel, Reply, WorkerSession};
use serde_json::Value;

/// A worker's process and its pipes. Dropping it closes them, which ends the worker.
pub struct Worker {
    child: Child,
    requests: PipeWriter,
    responses: PipeReader,
    buffer: LineBuffer,
}

impl Worker {
    /// Takes the command, whose copies of the pipes would keep end-of-file from coming.
    pub fn spawn(mut command: Command) -> Self {
        let (their_requests, requests) = io::pipe().unwrap();
        let (responses, their_responses) = io::pipe().unwrap();
        let mappings = vec![
            FdMapping { parent_fd: their_requests.into(), child_fd: 3 },
            FdMapping { parent_fd: their_responses.into(), child_fd: 4 },
        ];
        let child = command
            .fd_mappings(mappings)
            .unwrap()
            .envs([(READ_FD_VARIABLE, "3"), (WRITE_FD_VARIABLE, "4")])
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        Self { child, requests, responses, buffer: LineBuffer::default() }
    }

    /// Closes both pipes, and gives the exit status and the logs.
    pub fn finish(self) -> Output {
        drop((self.requests, self.responses));
        self.child.wait_with_output().unwrap()
    }
}

impl LineChannel for Worker {
    type Error = io::Error;

    fn exchange(&mut self, request: &[u8]) -> io::Result<Reply> {
        self.requests.write_all(request)?;
        loop {
            match self.buffer.next_line() {
                Ok(Some(line)) => {
                    let line = line.to_vec();
                    let more = !self.buffer.is_empty();
                    return Ok(Reply::Line { line, more });
                }
                Ok(None) => {}
                Err(fault) => return Ok(Reply::Fault(fault)),
            }
            match self.buffer.fill(&mut self.responses)? {
                0 if self.buffer.is_empty() => return Ok(Reply::Closed),
                0 => return Ok(Reply::Fault(FrameError::EarlyEof)),
                _ => {}
            }
        }
    }
}

/// The command that runs one of the raw workers.
pub fn fixture(name: &str) -> Command {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../fixtures");
    Command::new(fixtures.join("worker-protocol/v1").join(name))
}

/// Starts a worker and completes its handshake.
pub fn greet(command: Command, role: Role) -> WorkerSession<Worker> {
    let mut session = WorkerSession::new(Worker::spawn(command));
    session.hello(role, worker_id()).unwrap();
    session
}

/// Shuts a worker down, checks that it exits with status 0, and gives its logs.
pub fn shut_down(mut session: WorkerSession<Worker>) -> Output {
    session.call(&ShutdownRequest {}).unwrap();
    let output = session.into_channel().finish();
    assert!(output.status.success(), "{output:?}");
    output
}

pub fn worker_id() -> WorkerId {
    WorkerId::new(Digest::of(b"worker"))
}

pub fn contract_id() -> ProblemContractId {
    ProblemContractId::new(Digest::of(b"problem"))
}

pub fn object(value: Value) -> Object {
    serde_json::from_value(value).unwrap()
}

pub fn text(path: impl AsRef<Path>) -> String {
    path.as_ref().to_str().unwrap().to_owned()
}
