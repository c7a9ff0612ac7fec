//! One run of an executable.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use metewand_plugin_api::Exit;
use metewand_protocol::{FailureCode, WorkerFailure, json::Object};
use metewand_runtime::worker_sdk::{WorkerError, WorkerResult};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use serde_json::json;

use crate::system::{await_child, start_by_fork};
use crate::worker::ending;

/// How long the processes that a program leaves running get to finish its work. One that takes
/// longer may be a server that never ends.
const STRAY_WAIT: Duration = Duration::from_secs(1);
const STRAY_POLL: Duration = Duration::from_micros(500);

#[derive(Clone, Copy)]
pub struct Ran {
    pub time: Duration,
    exit_code: i32,
    cpu_time: Duration,
    peak_memory_bytes: u64,
    /// How long its main thread waited for a core.
    waited: Option<Duration>,
    left_running: bool,
}

impl Ran {
    /// Adds the work that the program left running as it exited, if that ends soon enough. The
    /// wait must not bring about a `timeout`.
    pub fn with_strays(mut self, timeout: Option<Duration>) -> Self {
        if !has_strays() {
            return self;
        }
        let limit =
            timeout.map_or(STRAY_WAIT, |it| STRAY_WAIT.min(it.saturating_sub(self.time) / 2));
        let (start, cpu_before) = (Instant::now(), cpu_time_of_children());
        while has_strays() && !self.left_running {
            std::thread::sleep(STRAY_POLL);
            self.left_running = start.elapsed() > limit;
        }
        if !self.left_running {
            self.time += start.elapsed();
            self.cpu_time += cpu_time_of_children().saturating_sub(cpu_before);
        }
        self
    }

    /// The kernel's exact figures for a process that is gone before the host could look at it.
    pub fn statistics(self) -> Object {
        let figures = [
            ("exit_code", json!(self.exit_code)),
            ("cpu_time_ns", json!(self.cpu_time.as_nanos() as u64)),
            ("peak_memory_bytes", json!(self.peak_memory_bytes)),
            ("waited_ns", json!(self.waited.map(|waited| waited.as_nanos() as u64))),
            ("left_running", json!(self.left_running)),
        ];
        figures.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }
}

pub fn run(
    arguments: &[String],
    stdin: Stdio,
    stdout: Stdio,
    exit_codes: &[i32],
) -> WorkerResult<Ran> {
    let (program, arguments) = arguments
        .split_first()
        .ok_or_else(|| WorkerError::operation_failed("there is no program"))?;
    let mut command = Command::new(program);
    command.args(arguments).stdin(stdin).stdout(stdout);
    start_by_fork(&mut command);
    let start = Instant::now();
    let ended = command.spawn().and_then(|mut child| await_child(&mut child));
    let (used, end, waited) = ended
        .map_err(|error| failure(format!("cannot run `{program}`: {error}"), "launch_failed"))?;
    match (used.status.code(), std::os::unix::process::ExitStatusExt::signal(&used.status)) {
        (Some(exit_code), _) if exit_codes.contains(&exit_code) => Ok(Ran {
            time: end - start,
            exit_code,
            cpu_time: used.rusage.utime + used.rusage.stime,
            peak_memory_bytes: used.rusage.maxrss,
            waited,
            left_running: false,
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

fn cpu_time_of_children() -> Duration {
    let used = getrusage(UsageWho::RUSAGE_CHILDREN);
    let micros = used.map_or(0, |used| (used.user_time() + used.system_time()).num_microseconds());
    Duration::from_micros(micros.unsigned_abs())
}

pub fn has_strays() -> bool {
    std::iter::from_fn(|| waitpid(None, Some(WaitPidFlag::WNOHANG)).ok())
        .any(|status| status == WaitStatus::StillAlive)
}
