//! Starts and ends a job's workers, and keeps those that wait between attempts.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::ptr;

use metewand_plugin_api::UsageQuery;
use metewand_protocol::{Digest, Role};

use super::sources::Sources;
use super::{Event, Run};
use crate::manifest::Key;
use crate::provision::seen_files;
use crate::record::{Failure, Fault, Log, Phase};
use crate::system::Seat;
use crate::worker::{Blueprint, Halt, Halted, Place, Worker};

/// What a job's idle workers may hold together. A Slurm task asks for room for this much.
const IDLE_BYTES: u64 = 512 << 20;
/// Where no `memory` limit is set, they may hold one part in so many of the job's memory instead.
const IDLE_PART: u64 = 16;

pub struct Pool<'a> {
    run: &'a Run<'a>,
    pub seat: &'a Seat,
    idle: Vec<Worker<'a>>,
    most_idle_bytes: u64,
    /// Whether a worker has been ended because the idle ones held too much memory.
    pub is_short_of_memory: bool,
    sources: HashMap<&'a Key, Sources>,
    /// Workers that never answered `hello`. Waiting for that once is enough.
    silent: HashMap<Digest, Box<Fault>>,
    /// Hold the working copies that implementations see, and those that only evaluators do.
    datasets: PathBuf,
    answers: PathBuf,
    /// Holds each implementation's own folder. Evaluators can read it; implementations cannot.
    results: PathBuf,
    others: PathBuf,
}

impl<'a> Pool<'a> {
    pub fn new(
        run: &'a Run<'a>,
        seat: &'a Seat,
        copies: &super::copies::Copies,
    ) -> anyhow::Result<Self> {
        let folder = |purpose| run.scratch.folder(purpose);
        let has_limit =
            run.benchmark().implementations.iter().any(|it| it.settings.memory.is_some());
        let plenty = seat.memory_bytes.filter(|_| !has_limit).unwrap_or(0) / IDLE_PART;
        Ok(Self {
            run,
            seat,
            idle: Vec::new(),
            most_idle_bytes: IDLE_BYTES.max(plenty),
            is_short_of_memory: false,
            sources: HashMap::new(),
            silent: HashMap::new(),
            datasets: copies.public_folder.clone(),
            answers: copies.whole_folder.clone(),
            results: folder("results")?,
            others: folder("workers")?,
        })
    }

    /// An implementation or evaluator that is ready for a request: an idle one, else a new one.
    pub fn take(&mut self, blueprint: &'a Blueprint, logs: &mut Vec<Log>) -> Halted<Worker<'a>> {
        if blueprint.role() == Role::Implementation {
            self.make_room_for(blueprint)?;
        }
        if let Some(position) =
            self.idle.iter().position(|worker| ptr::eq(worker.blueprint, blueprint))
        {
            return Ok(self.idle.swap_remove(position));
        }
        let results = (blueprint.role() == Role::ProblemEvaluator)
            .then(|| [self.results.clone(), self.answers.clone()]);
        self.start(
            blueprint,
            results.into_iter().flatten().chain([self.datasets.clone()]).collect(),
            logs,
        )
    }

    /// Ends the largest idle workers but `next`, until the rest are within their part of the memory.
    fn make_room_for(&mut self, next: &Blueprint) -> Halted<()> {
        loop {
            let others = self
                .idle
                .iter_mut()
                .enumerate()
                .filter(|(_, it)| !ptr::addr_eq(it.blueprint, next));
            let (sum, (held, largest)) =
                others.fold((0, (0, 0)), |(sum, most), (position, worker)| {
                    (sum + worker.gauge().held, most.max((worker.gauge().held, position)))
                });
            if sum <= self.most_idle_bytes {
                return Ok(());
            }
            // The last look may have come before the worker freed its attempt's memory.
            self.idle[largest].look_at_memory(Phase::Reset)?;
            if self.idle[largest].gauge().held >= held {
                self.is_short_of_memory = true;
                let mut worker = self.idle.swap_remove(largest);
                self.end(&mut worker, true, &mut Vec::new())?;
            }
        }
    }

    pub fn start(
        &mut self,
        blueprint: &'a Blueprint,
        read_only: Vec<PathBuf>,
        logs: &mut Vec<Log>,
    ) -> Halted<Worker<'a>> {
        if let Some(fault) = self.silent.get(&blueprint.id) {
            return Err(Halt::Fault(fault.clone()));
        }
        let Run { scratch, signals, emit, .. } = self.run;
        let parent =
            if blueprint.role() == Role::Implementation { &self.results } else { &self.others };
        // A program cannot be started while a fork made by another job still holds it open for writing.
        let launching =
            self.run.launching.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let sources =
            Sources::pristine(self.sources.remove(&blueprint.declared.key), blueprint, self.run)?;
        let (root, working) = (sources.root.0.clone(), sources.working_dir.clone());
        let own = scratch.name(parent, "worker");
        self.sources.insert(&blueprint.declared.key, sources);
        let cores = match blueprint.role() {
            Role::Implementation => {
                self.seat.cores.iter().take(blueprint.threads).copied().collect()
            }
            Role::ProblemEvaluator => self.seat.cores.clone(),
            Role::DatasetMaterializer => self.seat.with_spare(),
        };
        let mut worker = Worker::launch(
            blueprint,
            Place {
                seat: self.seat,
                cores,
                sources: root,
                working,
                number: self.run.next_process(),
                read_only,
                own_shortened: scratch.shortened(&own),
                own,
            },
            signals,
        )
        .map_err(|halt| scratch.unless_full(halt))?;
        drop(launching);
        worker.timeout = self.run.patience.or(worker.timeout);
        match worker.greet(self.run.benchmark().handshake_timeout) {
            Ok(sdk) => emit(Event::Greeted { definition: blueprint.id, sdk })?,
            Err(halt) => {
                self.end(&mut worker, false, logs)?;
                if let Halt::Fault(fault) = &halt
                    && fault.kind == Failure::Timeout
                {
                    self.silent.insert(blueprint.id, fault.clone());
                }
                return Err(scratch.unless_full(halt));
            }
        }
        Ok(worker)
    }

    /// Keeps a worker for a later attempt.
    pub fn keep(&mut self, mut worker: Worker<'a>, logs: &mut Vec<Log>) -> Halted<()> {
        if worker.blueprint.role() == Role::Implementation {
            let usage = worker
                .usage(Phase::Reset, UsageQuery { untimed: true, ..UsageQuery::default() })?;
            worker.gauge().rests(&usage);
        }
        self.collect(&mut worker, logs)?;
        self.idle.push(worker);
        Ok(())
    }

    /// Pauses the idle workers, but for `next`, so that a thread that one left running takes no
    /// time from the attempt to come. Before a brief one, only those known to have such a thread.
    pub fn hush(&mut self, next: &Blueprint, is_brief: bool) {
        for worker in self.idle.iter_mut().filter(|worker| !ptr::addr_eq(worker.blueprint, next)) {
            if !is_brief || worker.gauge().is_restless {
                worker.pause();
            }
        }
    }

    fn collect(&self, worker: &mut Worker, logs: &mut Vec<Log>) -> anyhow::Result<()> {
        logs.extend(worker.take_logs());
        let used = worker.take_files()?.into_iter();
        let outside = used.filter(|path| {
            path.is_absolute()
                && !self.run.scratch.holds(path)
                && !path.starts_with(&worker.blueprint.sdks)
        });
        seen_files::add(worker.blueprint, outside, worker.launched_at, self.run.store)
    }

    /// Ends a worker, by `shutdown` if it `is_sound`. Its work is done and judged by then, so
    /// a rough exit is only a warning.
    pub fn end(&self, worker: &mut Worker, is_sound: bool, logs: &mut Vec<Log>) -> Halted<()> {
        if !is_sound {
            worker.terminate();
        }
        let ended = if is_sound { worker.shut_down() } else { Ok(()) };
        self.collect(worker, logs)?;
        match ended {
            Err(Halt::Fault(fault)) => Ok((self.run.emit)(Event::Warning(format!(
                "{}: {}",
                worker.blueprint.declared.key, fault.reason
            )))?),
            Err(Halt::Interrupted) => Ok(()),
            ended => ended,
        }
    }

    /// Ends the idle workers that are not `wanted`.
    pub fn retain(&mut self, wanted: impl Fn(&Worker) -> bool) -> Halted<()> {
        let unwanted: Vec<_> = self.idle.extract_if(.., |worker| !wanted(worker)).collect();
        unwanted.into_iter().try_for_each(|mut worker| self.end(&mut worker, true, &mut Vec::new()))
    }
}

/// A path below the scratch folder, which is known to be UTF-8, as a request spells it.
pub fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
