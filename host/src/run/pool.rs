//! Starts and ends a job's workers, and keeps those that wait between attempts.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::ptr;

use metewand_protocol::{Digest, Role};

use super::{Event, Run};
use crate::record::{Failure, Fault, Log};
use crate::worker::{Blueprint, Folders, Halt, Halted, Worker};

/// Each idle worker holds memory that the one being measured might need.
const MOST_IDLE: usize = 32;

pub struct Pool<'a> {
    run: &'a Run<'a>,
    idle: Vec<Worker<'a>>,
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
    pub fn new(run: &'a Run<'a>, copies: &super::copies::Copies) -> anyhow::Result<Self> {
        let folder = |purpose| run.scratch.folder(purpose);
        Ok(Self {
            run,
            idle: Vec::new(),
            silent: HashMap::new(),
            datasets: copies.public_folder.clone(),
            answers: copies.whole_folder.clone(),
            results: folder("results")?,
            others: folder("workers")?,
        })
    }

    /// An implementation or evaluator that is ready for a request: an idle one, else a new one.
    pub fn take(&mut self, blueprint: &'a Blueprint, logs: &mut Vec<Log>) -> Halted<Worker<'a>> {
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

    pub fn start(
        &mut self,
        blueprint: &'a Blueprint,
        read_only: Vec<PathBuf>,
        logs: &mut Vec<Log>,
    ) -> Halted<Worker<'a>> {
        if let Some(fault) = self.silent.get(&blueprint.id) {
            return Err(Halt::Fault(fault.clone()));
        }
        let Run { scratch, store, signals, emit, .. } = self.run;
        let parent =
            if blueprint.role() == Role::Implementation { &self.results } else { &self.others };
        let working = blueprint.working_dir(&scratch.sources(&blueprint.declared.key), store)?;
        let mut worker = Worker::launch(
            blueprint,
            Folders { working, read_only, own: scratch.name(parent, "worker") },
            signals,
        )?;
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
                return Err(halt);
            }
        }
        Ok(worker)
    }

    /// Keeps a worker for a later attempt, if there is room. The newcomer is the one to go:
    /// rounds come back to it last.
    pub fn keep(&mut self, mut worker: Worker<'a>, logs: &mut Vec<Log>) -> Halted<()> {
        if self.idle.len() >= MOST_IDLE && worker.blueprint.role() == Role::Implementation {
            return self.end(&mut worker, true, logs);
        }
        logs.extend(worker.take_logs());
        self.idle.push(worker);
        Ok(())
    }

    /// Ends a worker, by `shutdown` if it `is_sound`. Its work is done and judged by then, so
    /// a rough exit is only a warning.
    pub fn end(&self, worker: &mut Worker, is_sound: bool, logs: &mut Vec<Log>) -> Halted<()> {
        if !is_sound {
            worker.terminate();
        }
        let ended = if is_sound { worker.shut_down() } else { Ok(()) };
        logs.extend(worker.take_logs());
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
    pub fn retain(&mut self, wanted: impl Fn(&Blueprint) -> bool) -> Halted<()> {
        let unwanted: Vec<_> =
            self.idle.extract_if(.., |worker| !wanted(worker.blueprint)).collect();
        unwanted.into_iter().try_for_each(|mut worker| self.end(&mut worker, true, &mut Vec::new()))
    }
}

/// A path below the scratch folder, which is known to be UTF-8, as a request spells it.
pub fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
