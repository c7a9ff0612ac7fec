//! What a launcher promises, checked on shell scripts.

use std::fs;
use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::RawFd;

use nix::fcntl::{FcntlArg, OFlag, fcntl};

use super::scratch::Scratch;
use super::waiting::{Deadline, read_until};
use super::{Candidate, Check, require, same};
use crate::{Attachment, Error, Exit, Launch, Launcher, Process, Result, Signal, UsageQuery};

pub const CHECKS: &[Check] = &[
    ("pass on the environment", environment),
    ("keep the host's environment from the worker", no_other_environment),
    ("start the worker in its working folder", working_folder),
    ("attach descriptors 3 and 4", |candidate| attached(candidate, [3, 4])),
    ("attach standard input and output", |candidate| attached(candidate, [0, 1])),
    ("give both logs, non-blocking", logs),
    ("report the exit status", exit_status),
    ("answer at once while the worker runs", while_running),
    ("accept signals after the exit", late_signals),
    ("leave nothing after the worker's exit", after_exit),
    ("leave nothing after Terminate", |candidate| after_signal(candidate, IDLE, Signal::Terminate)),
    ("leave nothing after Kill", |candidate| after_signal(candidate, STUBBORN, Signal::Kill)),
    ("leave nothing after a drop", after_drop),
];

const IDLE: &str = "echo $state >&4; read x <&3";
const STUBBORN: &str = "trap '' TERM; echo $state >&4; read x <&3";
const NEW_SESSION: &str = if cfg!(target_os = "linux") { "setsid" } else { "" };

struct Worker {
    process: Box<dyn Process>,
    /// Scripts idle by reading from this, so whatever a launcher leaves behind ends with the check.
    requests: PipeWriter,
    replies: PipeReader,
    _launcher: Box<dyn Launcher>,
    _folder: Scratch,
}

impl Worker {
    fn start(candidate: &Candidate, script: &str) -> Result<Self> {
        Self::attached_at(candidate, script, [3, 4])
    }

    fn attached_at(candidate: &Candidate, script: &str, [read, write]: [RawFd; 2]) -> Result<Self> {
        let (setup, folder) = (&candidate.setups[0], Scratch::new()?);
        fs::write(folder.0.join("source"), "here\n")?;
        let ((their_requests, requests), (replies, their_replies)) = (io::pipe()?, io::pipe()?);
        let command = ["/bin/sh", "-c", script].map(str::to_owned).into();
        let launch = Launch {
            environment: [("PATH", "/usr/bin:/bin"), ("GIVEN", "a 'b' $c")]
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .into(),
            attachment: Attachment {
                descriptors: vec![(read, their_requests.into()), (write, their_replies.into())],
                variables: [("ATTACHED".to_owned(), "d".to_owned())].into(),
            },
            ..Launch::new(setup.role, command, folder.0.clone())
        };
        let launcher = candidate.library.launcher(&candidate.info.name, setup)?;
        let process = launcher.launch(launch)?;
        Ok(Self { process, requests, replies, _launcher: launcher, _folder: folder })
    }

    /// With an orphan that ignores TERM, in a session of its own, which holds `replies` open.
    /// The worker goes on with `then` once that orphan is ready.
    fn with_stray(candidate: &Candidate, then: &str) -> Result<Self> {
        let stray =
            format!("{NEW_SESSION} sh -c 'trap \"\" TERM; echo ready; exec >&-; read x <&3'");
        let worker = Self::start(candidate, &format!("state=$({stray} &); {then}"))?;
        worker.says("ready\n")?;
        Ok(worker)
    }

    fn says(&self, line: &str) -> Result<()> {
        same(read_until(&self.replies, "\n", "the worker's answer")?.as_str(), line)
    }

    fn exit(&mut self) -> Result<Exit> {
        Deadline::start().readable(self.process.descriptors().exit, "`exit` to be readable")?;
        self.process.reap()?.ok_or_else(|| Error::new("`exit` was readable, but `reap` gave None"))
    }
}

/// The pipe ends only when the last process that holds it has.
fn all_ended(replies: &PipeReader) -> Result<()> {
    same(read_until(replies, "\n", "the worker's descendants to end")?.as_str(), "")
}

fn environment(candidate: &Candidate) -> Result<()> {
    Worker::start(candidate, r#"echo "$GIVEN, $ATTACHED" >&4"#)?.says("a 'b' $c, d\n")
}

/// Cargo sets this variable for every test, and no launcher has a reason to.
fn no_other_environment(candidate: &Candidate) -> Result<()> {
    Worker::start(candidate, r#"echo "${CARGO_MANIFEST_DIR-unset}" >&4"#)?.says("unset\n")
}

fn working_folder(candidate: &Candidate) -> Result<()> {
    Worker::start(candidate, r#"read x <source; echo "$x" >&4"#)?.says("here\n")
}

fn attached(candidate: &Candidate, [read, write]: [RawFd; 2]) -> Result<()> {
    let script = format!(r#"read x <&{read}; echo "got $x" >&{write}"#);
    let mut worker = Worker::attached_at(candidate, &script, [read, write])?;
    // A worker without the descriptor is gone by now, which its silence shows.
    let _ = worker.requests.write_all(b"this\n");
    worker.says("got this\n")
}

fn logs(candidate: &Candidate) -> Result<()> {
    let worker = Worker::start(candidate, "echo to stdout; echo to stderr >&2; read x <&3")?;
    let lent = worker.process.descriptors();
    for (name, log) in [("stdout", lent.stdout), ("stderr", lent.stderr)] {
        let log = log.ok_or_else(|| Error::new(format!("`{name}` is None")))?;
        let flags = OFlag::from_bits_retain(fcntl(log, FcntlArg::F_GETFL).map_err(Error::new)?);
        require(flags.contains(OFlag::O_NONBLOCK), &format!("`{name}` blocks"))?;
        // A wrapper may have its own say first.
        let line = format!("to {name}\n");
        let text = read_until(log, &line, &format!("the worker's line on `{name}`"))?;
        require(text.ends_with(&line), &format!("`{name}` ended without the worker's line"))?;
    }
    Ok(())
}

fn exit_status(candidate: &Candidate) -> Result<()> {
    for code in [0, 7] {
        same(Worker::start(candidate, &format!("exit {code}"))?.exit()?, Exit::Code(code))?;
    }
    match Worker::start(candidate, "kill -KILL $$")?.exit()? {
        // A program between the launcher and the worker reports a signal as shells do.
        Exit::Code(137) => Ok(()),
        exit => same(exit, Exit::Signal(9)),
    }
}

fn while_running(candidate: &Candidate) -> Result<()> {
    let mut worker = Worker::start(candidate, "trap '' TERM; echo ready >&4; read x <&3")?;
    worker.says("ready\n")?;
    same(worker.process.reap()?, None)?;
    worker.process.usage(&UsageQuery::default())?;
    worker.process.signal(Signal::Terminate)
}

fn late_signals(candidate: &Candidate) -> Result<()> {
    let mut worker = Worker::start(candidate, "exit 0")?;
    worker.exit()?;
    worker.process.signal(Signal::Terminate)?;
    worker.process.signal(Signal::Kill)
}

fn after_exit(candidate: &Candidate) -> Result<()> {
    let mut worker = Worker::with_stray(candidate, "echo $state >&4")?;
    worker.exit()?;
    all_ended(&worker.replies)
}

fn after_signal(candidate: &Candidate, then: &str, signal: Signal) -> Result<()> {
    let mut worker = Worker::with_stray(candidate, then)?;
    worker.process.signal(signal)?;
    worker.exit()?;
    all_ended(&worker.replies)
}

fn after_drop(candidate: &Candidate) -> Result<()> {
    let worker = Worker::with_stray(candidate, STUBBORN)?;
    drop(worker.process);
    all_ended(&worker.replies)
}
