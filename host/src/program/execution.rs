//! One run of an executable.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use metewand_plugin_api::Exit;
use metewand_protocol::{FailureCode, WorkerFailure, json::Object};
use metewand_runtime::worker_sdk::{WorkerError, WorkerResult};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use serde_json::json;
use wait4::Wait4;

use crate::system::start_by_fork;
use crate::worker::ending;

#[derive(Clone, Copy)]
pub struct Ran {
    pub time: Duration,
    exit_code: i32,
    cpu_time: Duration,
    peak_memory_bytes: u64,
}

impl Ran {
    /// The kernel's exact figures for a process that is gone before the host could look at it.
    pub fn statistics(self) -> Object {
        let figures = [
            ("exit_code", json!(self.exit_code)),
            ("cpu_time_ns", json!(self.cpu_time.as_nanos() as u64)),
            ("peak_memory_bytes", json!(self.peak_memory_bytes)),
        ];
        figures.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }
}

pub fn run(arguments: &[String], stdout: Stdio, exit_codes: &[i32]) -> WorkerResult<Ran> {
    let (program, arguments) = arguments
        .split_first()
        .ok_or_else(|| WorkerError::operation_failed("there is no program"))?;
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null()).stdout(stdout);
    start_by_fork(&mut command);
    let start = Instant::now();
    let used = command.spawn().and_then(|mut child| child.wait4());
    let time = start.elapsed();
    let used =
        used.map_err(|error| failure(format!("cannot run `{program}`: {error}"), "launch_failed"))?;
    match (used.status.code(), std::os::unix::process::ExitStatusExt::signal(&used.status)) {
        (Some(exit_code), _) if exit_codes.contains(&exit_code) => Ok(Ran {
            time,
            exit_code,
            cpu_time: used.rusage.utime + used.rusage.stime,
            peak_memory_bytes: used.rusage.maxrss,
        }),
        (Some(code), _) => {
            Err(failure(format!("`{program}` {}", ending(Exit::Code(code))), "worker_error"))
        }
        (None, signal) => Err(failure(
            format!("`{program}` {}", ending(Exit::Signal(signal.unwrap_or_default()))),
            "crash",
        )),
    }
}

/// `kind` is the attempt's `failure`, as if the program had been the worker.
fn failure(message: String, kind: &str) -> WorkerError {
    WorkerFailure {
        code: FailureCode::OperationFailed,
        message,
        details: Some(Object::from_iter([("failure".to_owned(), json!(kind))])),
    }
    .into()
}

pub fn has_strays() -> bool {
    std::iter::from_fn(|| waitpid(None, Some(WaitPidFlag::WNOHANG)).ok())
        .any(|status| status == WaitStatus::StillAlive)
}
