//! A launcher decides where and how a worker's process runs.

use std::collections::BTreeMap;
use std::os::fd::BorrowedFd;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Attachment, Result, Role};

/// Most launchers change the [`Launch`] and pass it to [`crate::local::spawn`].
pub trait Launcher: Send + Sync {
    /// Starts the worker. An error is the attempt's `launch_failed`.
    fn launch(&self, launch: Launch) -> Result<Box<dyn Process>>;
}

/// What to run.
#[derive(Debug, Deserialize, Serialize)]
pub struct Launch {
    pub role: Role,
    /// The program and its arguments.
    pub command: Vec<String>,
    /// With the attachment's variables, all that the worker gets.
    #[serde(default)]
    pub environment: BTreeMap<String, String>,
    /// The worker's private copy of its sources.
    pub working_dir: PathBuf,
    /// All else that the worker needs to read, apart from the system's own files. Not all need exist.
    #[serde(default)]
    pub read_only: Vec<PathBuf>,
    /// All that it needs to write.
    #[serde(default)]
    pub writable: Vec<PathBuf>,
    /// Folders that it must not see into, should they lie within something that it can read.
    #[serde(default)]
    pub private: Vec<PathBuf>,
    /// The cores that it may run on. Empty for any.
    #[serde(default)]
    pub cpus: Vec<usize>,
    #[serde(default)]
    pub attachment: Attachment,
}

impl Launch {
    /// With all else empty. Code that ends in `..Launch::new(…)` survives a new field.
    pub fn new(role: Role, command: Vec<String>, working_dir: PathBuf) -> Self {
        Self {
            role,
            command,
            working_dir,
            environment: BTreeMap::new(),
            read_only: Vec::new(),
            writable: Vec::new(),
            private: Vec::new(),
            cpus: Vec::new(),
            attachment: Attachment::default(),
        }
    }
}

/// A running worker. Dropping it must end the worker and all that it started.
pub trait Process: Send {
    /// Asked once. The descriptors stay open as long as the handle lives.
    fn descriptors(&self) -> ProcessDescriptors<'_>;

    /// No error for a worker that has already exited.
    fn signal(&mut self, signal: Signal) -> Result<()>;

    /// How the worker exited; None while it runs.
    fn reap(&mut self) -> Result<Option<Exit>>;

    /// What the worker and its children have used so far.
    fn usage(&mut self, _query: &UsageQuery) -> Result<Usage> {
        Ok(Usage::default())
    }
}

#[derive(Clone, Copy)]
pub struct ProcessDescriptors<'a> {
    /// Readable once the worker and all that it started have ended.
    pub exit: BorrowedFd<'a>,
    /// The worker's logs, non-blocking.
    pub stdout: Option<BorrowedFd<'a>>,
    pub stderr: Option<BorrowedFd<'a>>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub enum Signal {
    /// Asks the worker to end.
    Terminate,
    /// Ends the worker and all that it started.
    Kill,
    /// Stops the worker and all that it started, while another worker is being timed.
    Pause,
    Resume,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct UsageQuery {
    /// Start the peak afresh, from the memory in use now.
    pub restart_peak: bool,
    /// Give the figures of memory too, which cost more than CPU time.
    pub memory: bool,
    /// No attempt's figures come from this answer, so `waited` and the peak need not be exact.
    pub untimed: bool,
    /// The peak above which the host will end the worker.
    pub memory_limit: Option<u64>,
}

/// None for what the launcher cannot measure.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Usage {
    /// Since the launch.
    pub cpu_time: Option<Duration>,
    /// How long its threads and children have stood ready to run while other processes had their cores.
    pub waited: Option<Duration>,
    /// Since the peak was last restarted.
    pub peak_memory_bytes: Option<u64>,
    /// Its own memory now, apart from mapped files.
    pub held_memory_bytes: Option<u64>,
    /// The executables and shared libraries that it has loaded since the last query of memory.
    pub new_libraries: Vec<PathBuf>,
}
