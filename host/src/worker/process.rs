//! One worker process, from its launch to its end.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use metewand_plugin_api::{Exit, Kind, Launch};
use metewand_protocol::{Capability, FailureCode, Request, Sdk, ShutdownRequest, WorkerId};
use metewand_runtime::{SessionError, WorkerSession};

use super::child::Child;
use super::connection::{Connection, Limit};
use super::{Blueprint, Halt, Halted, faults};
use crate::record::{Failure, Fault, Log, Phase, one_line};
use crate::system::{Signals, private_folder, remove_tree};

const SHUTDOWN_LIMIT: Duration = Duration::from_secs(10);

/// The folders of one process. They are fixed at launch, so that a sandbox can mount them.
pub struct Folders {
    pub working: PathBuf,
    pub read_only: Vec<PathBuf>,
    /// Made for this process and removed after it; holds its output and its temporary files.
    pub own: PathBuf,
}

pub struct Worker<'a> {
    pub blueprint: &'a Blueprint<'a>,
    session: WorkerSession<Connection<'a>>,
    /// The folder that requests assign for its output.
    pub output: PathBuf,
    /// The limit on each request that does its role's work.
    pub timeout: Option<Duration>,
    /// How long its launch took, and then its handshake.
    pub start_time: Duration,
    /// The series that it has been warmed up for.
    pub warm: HashSet<i64>,
    /// The set-up that it holds for use again, and how long that took.
    pub setup: Option<(metewand_protocol::Digest, Duration)>,
    // After `session`, so that the process is gone before its folder goes.
    _own: Folder,
}

pub struct Timed<T> {
    pub response: T,
    pub time: Duration,
}

/// A folder that is removed when this is dropped.
pub struct Folder(pub PathBuf);

impl<'a> Worker<'a> {
    pub fn launch(
        blueprint: &'a Blueprint<'a>,
        folders: Folders,
        signals: &'a Signals,
    ) -> Halted<Self> {
        let mut command = blueprint.command.clone()?;
        command[0] = folders.working.join(&command[0]).to_string_lossy().into_owned();
        let own = Folder(folders.own);
        let (output, temporary) = (own.0.join("output"), own.0.join("tmp"));
        private_folder(&output)?;
        private_folder(&temporary)?;
        let mut environment = blueprint.variables.clone();
        environment
            .entry("TMPDIR".to_owned())
            .or_insert_with(|| temporary.to_string_lossy().into_owned());

        let (channel, attachment) =
            blueprint.adapters.transport.instance.open().map_err(|error| {
                faults::plugin(Kind::Transport, &error, Phase::Launch, blueprint)
            })?;
        let launch = Launch {
            role: blueprint.role(),
            command,
            environment,
            working_dir: folders.working,
            read_only: [folders.read_only, blueprint.needs.clone()].concat(),
            writable: vec![own.0.clone()],
            private: blueprint.private.clone(),
            cpus: Vec::new(),
            attachment,
        };
        let start = Instant::now();
        let process = blueprint.adapters.launcher.instance.launch(launch).map_err(|error| {
            match error.is_panic() {
                true => faults::plugin(Kind::Launcher, &error, Phase::Launch, blueprint),
                false => Fault::of(
                    blueprint.role(),
                    Failure::LaunchFailed,
                    Phase::Launch,
                    format!("could not be started: {error}"),
                )
                .advice(super::blueprint::LAUNCH_ADVICE),
            }
        })?;
        let start_time = start.elapsed();
        let session = WorkerSession::new(Connection::new(Child::new(process, signals), channel));
        Ok(Self {
            blueprint,
            session,
            output,
            start_time,
            warm: HashSet::new(),
            setup: None,
            timeout: blueprint.declared.timeout,
            _own: own,
        })
    }

    pub fn greet(&mut self, limit: Duration) -> Halted<Option<Sdk>> {
        self.session.channel_mut().limit = Some(limit.into());
        let hello = self.session.hello(self.blueprint.role(), WorkerId::new(self.blueprint.id));
        let hello = hello
            .map_err(|error| faults::explain(error, Phase::Hello, self.blueprint, self.child()))?;
        self.start_time += self.session.channel().elapsed;
        Ok(hello.sdk)
    }

    pub fn offers(&self, capability: Capability) -> bool {
        self.session.offers(capability)
    }

    /// Sends a request under the worker's own `timeout`.
    pub fn call<R: Request>(&mut self, phase: Phase, request: &R) -> Halted<Timed<R::Response>> {
        self.call_after(Duration::ZERO, phase, request)
    }

    /// Sends a request under what is left of that `timeout` once `spent` is gone.
    pub fn call_after<R: Request>(
        &mut self,
        spent: Duration,
        phase: Phase,
        request: &R,
    ) -> Halted<Timed<R::Response>> {
        self.call_within(self.timeout.map(|limit| Limit { whole: limit, spent }), phase, request)
    }

    fn call_within<R: Request>(
        &mut self,
        limit: Option<Limit>,
        phase: Phase,
        request: &R,
    ) -> Halted<Timed<R::Response>> {
        self.session.channel_mut().limit = limit;
        match self.session.call(request) {
            Err(SessionError::Failure(failure))
                if failure.code == FailureCode::NotApplicable && self.offers(Capability::Skip) =>
            {
                Err(Halt::NotApplicable(one_line(&self.blueprint.secrets.hide(&failure.message))))
            }
            Ok(response) => Ok(Timed { response, time: self.session.channel().elapsed }),
            Err(error) => Err(faults::explain(error, phase, self.blueprint, self.child())),
        }
    }

    /// Asks the worker to exit, and ends it in any case.
    pub fn shut_down(&mut self) -> Halted<()> {
        let asked = self
            .call_within(Some(SHUTDOWN_LIMIT.into()), Phase::Shutdown, &ShutdownRequest {})
            .and_then(|_| {
                let deed = match self.child().await_exit(Some(SHUTDOWN_LIMIT)) {
                    Ok(Some(Exit::Code(0))) => return Ok(()),
                    Ok(Some(exit)) => faults::ending(exit),
                    Ok(None) | Err(_) => "did not exit".to_owned(),
                };
                Err(Halt::from(Fault::of(
                    self.blueprint.role(),
                    Failure::Crash,
                    Phase::Shutdown,
                    format!("{deed} after `shutdown`"),
                )))
            });
        if asked.is_err() {
            self.terminate();
        }
        asked
    }

    pub fn terminate(&mut self) {
        self.child().terminate();
    }

    /// What the worker has logged since the last call.
    pub fn take_logs(&mut self) -> impl Iterator<Item = Log> + use<> {
        let blueprint = self.blueprint;
        self.child().take_logs(blueprint.role(), &blueprint.secrets)
    }

    fn child(&mut self) -> &mut Child<'a> {
        &mut self.session.channel_mut().child
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Whatever resists now goes with the rest of the scratch folder.
        let _ = remove_tree(&self.0);
    }
}
