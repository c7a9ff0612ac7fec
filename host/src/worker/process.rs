//! One worker process, from its launch to its end.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, anyhow};
use metewand_plugin_api::{Exit, Kind, Launch, Usage, UsageQuery};
use metewand_protocol::{
    Capability, FailureCode, Request, Role, Sdk, ShutdownRequest, TrimRequest, WorkerId,
};
use metewand_runtime::{SessionError, WorkerSession};

use super::child::Child;
use super::connection::{Connection, Limit};
use super::gauge::Gauge;
use super::history::History;
use super::inputs::Inputs;
use super::workspace::Workspace;
use super::{Blueprint, Halt, Halted, faults};
use crate::record::{Failure, Fault, Log, Phase, one_line};
use crate::system::{OutputFolder, Seat, Signals, private_folder, remove_tree};

/// No library is loaded in less.
const QUICKEST_LOAD: Duration = Duration::from_micros(100);
const SHUTDOWN_LIMIT: Duration = Duration::from_secs(10);

/// Where one process runs. Its folders are fixed at launch, so that a sandbox can mount them.
pub struct Place<'a> {
    pub seat: &'a Seat,
    pub cores: Vec<usize>,
    /// Its copy of the sources, and the folder within that in which it starts.
    pub sources: PathBuf,
    pub working: PathBuf,
    /// Its number among the processes of the run.
    pub number: u64,
    pub read_only: Vec<PathBuf>,
    /// Made for this process and removed after it; holds its output and its temporary files.
    pub own: PathBuf,
    /// A short path to that folder, which leaves room for the names of sockets in its `TMPDIR`.
    pub own_shortened: PathBuf,
}

pub struct Worker<'a> {
    pub blueprint: &'a Blueprint<'a>,
    session: WorkerSession<Connection<'a>>,
    /// The folder that requests assign for its output.
    pub output: OutputFolder,
    /// The limit on each request that does its role's work.
    pub timeout: Option<Duration>,
    /// How long its launch took, and then its handshake.
    pub start_time: Duration,
    pub number: u64,
    pub history: History,
    pub workspace: Workspace,
    pub launched_at: SystemTime,
    inputs: Option<Inputs>,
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
        place: Place<'a>,
        signals: &'a Signals,
    ) -> Halted<Self> {
        let mut command = blueprint.pin.command.clone()?;
        command[0] = place.working.join(&command[0]).to_string_lossy().into_owned();
        let own = Folder(place.own);
        let (output, temporary) = (OutputFolder::at(own.0.join("output")), own.0.join("tmp"));
        private_folder(&temporary)?;
        if blueprint.declared.form.is_program() {
            command.push(own.0.to_string_lossy().into_owned());
        }
        let mut environment = blueprint.variables.clone();
        environment
            .entry("TMPDIR".to_owned())
            .or_insert_with(|| place.own_shortened.join("tmp").to_string_lossy().into_owned());
        if !blueprint.pin.unlisted.is_empty() {
            environment.insert("METEWAND_UNLISTED".to_owned(), blueprint.pin.unlisted.join("\n"));
        }
        let inputs = blueprint
            .declared
            .form
            .is_python_function()
            .then(|| Inputs::attach(&own.0, &mut environment))
            .transpose()
            .context("cannot make a worker's list of inputs")?;

        let (channel, attachment) =
            blueprint.adapters.transport.instance.open().map_err(|error| {
                faults::plugin(Kind::Transport, &error, Phase::Launch, blueprint)
            })?;
        let launch = Launch {
            role: blueprint.role(),
            command,
            environment,
            working_dir: place.working,
            read_only: [place.read_only, blueprint.pin.needs.clone()].concat(),
            writable: vec![own.0.clone(), place.own_shortened],
            private: blueprint.private.clone(),
            cpus: place.cores,
            attachment,
        };
        let (start, launched_at) = (Instant::now(), SystemTime::now());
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
        let session = WorkerSession::new(Connection::new(
            Child::new(process, signals),
            channel,
            place.seat,
            blueprint.memory_limit,
        ));
        Ok(Self {
            blueprint,
            session,
            output,
            start_time,
            number: place.number,
            history: History::default(),
            workspace: Workspace::new(vec![place.sources, temporary]),
            timeout: blueprint.declared.timeout,
            launched_at,
            inputs,
            _own: own,
        })
    }

    pub fn greet(&mut self, limit: Duration) -> Halted<Option<Sdk>> {
        self.session.channel_mut().limit = Some(limit.into());
        let hello = self.session.hello(self.blueprint.role(), WorkerId::new(self.blueprint.id));
        let hello = hello
            .map_err(|error| faults::explain(error, Phase::Hello, self.blueprint, self.child()))?;
        self.start_time += self.session.channel().elapsed;
        self.look_for_libraries(Phase::Hello)?;
        if self.blueprint.role() == Role::Implementation {
            self.workspace.keep();
            self.require_memory_figure()?;
        }
        Ok(hello.sdk)
    }

    /// Stops the run if the worker has a memory limit that nothing could enforce.
    fn require_memory_figure(&mut self) -> Halted<()> {
        let is_measured = self.look_at_memory(Phase::Hello)?.peak_memory_bytes.is_some();
        // A worker that has just ended has no figure either, and its next request will say so.
        if is_measured
            || self.blueprint.memory_limit.is_none()
            || !matches!(self.child().await_exit(Some(faults::EXIT_WAIT)), Ok(None))
        {
            return Ok(());
        }
        Err(Halt::Host(anyhow!(
            "cannot enforce `memory` for `{}`: the launcher `{}` cannot measure its memory on this system. Remove `memory`, or use a launcher and a kernel that report it",
            self.blueprint.declared.key,
            self.blueprint.adapters.launcher.about.record.name,
        )))
    }

    /// Its output folder, empty, as a request spells it.
    pub fn assign_output(&mut self) -> anyhow::Result<String> {
        let path = self.output.path().to_string_lossy().into_owned();
        self.output.empty().with_context(|| format!("cannot empty {path}"))?;
        Ok(path)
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
        let answer = self.call_within(
            self.timeout.map(|limit| Limit { whole: limit, spent }),
            phase,
            request,
        );
        if matches!(answer, Ok(_) | Err(Halt::NotApplicable(_))) {
            self.look_for_libraries(phase)?;
        }
        answer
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

    /// An implementation is looked at in any case, for its figures.
    fn look_for_libraries(&mut self, phase: Phase) -> Halted<()> {
        if self.blueprint.role() != Role::Implementation
            && self.session.channel().elapsed > QUICKEST_LOAD
        {
            self.usage(phase, UsageQuery { memory: true, untimed: true, ..UsageQuery::default() })?;
        }
        Ok(())
    }

    /// The libraries and other files that it was seen to use since the last call.
    pub fn take_files(&mut self) -> anyhow::Result<Vec<PathBuf>> {
        let told = self.inputs.as_mut().map(Inputs::take).transpose();
        let mut files = told.context("cannot read a worker's list of inputs")?.unwrap_or_default();
        files.append(&mut self.gauge().libraries);
        Ok(files)
    }

    pub fn usage(&mut self, phase: Phase, query: UsageQuery) -> Halted<Usage> {
        let usage = self.session.channel_mut().usage(query);
        usage.map_err(|error| {
            faults::explain(SessionError::Channel(error), phase, self.blueprint, self.child())
        })
    }

    /// Between attempts, since it restarts the peak.
    pub fn look_at_memory(&mut self, phase: Phase) -> Halted<Usage> {
        let query =
            UsageQuery { restart_peak: true, memory: true, untimed: true, memory_limit: None };
        self.usage(phase, query)
    }

    /// Gives whether the process holds too much from before for the new peak to mean anything.
    pub fn restart_peak(&mut self) -> Halted<bool> {
        let usage = self.look_at_memory(Phase::Prepare)?;
        Ok(self.gauge().wakes_large(&usage))
    }

    /// Whether what it holds from other configurations would show in the peak of `series`, even
    /// after it has given back what it can. A set-up that they share is worth more than that.
    pub fn carries_over_to(&mut self, series: i64) -> Halted<bool> {
        if self.history.last_series.replace(series).is_none_or(|last| last == series) {
            return Ok(false);
        }
        if self.offers(Capability::Trim) && self.gauge().is_worth_trimming() {
            self.call(Phase::Reset, &TrimRequest {})?;
            self.look_at_memory(Phase::Reset)?;
            self.gauge().note_trim();
        }
        Ok(self.history.setup.is_none() && self.gauge().has_carry_over())
    }

    /// Restarts the peak, and takes what the process holds now as meant to stay.
    pub fn start_over(&mut self) -> Halted<()> {
        self.gauge().start_over();
        self.restart_peak().map(drop)
    }

    pub fn gauge(&mut self) -> &mut Gauge {
        &mut self.session.channel_mut().gauge
    }

    /// Its next request resumes it.
    pub fn pause(&mut self) {
        self.child().pause();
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
