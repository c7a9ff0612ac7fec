//! A job makes attempts one after another, with its own workers and its own copy of the dataset.

use std::ptr;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use metewand_protocol::Capability;

use super::pool::Pool;
use super::queue::{Ground, Task};
use super::working_copy::WorkingCopy;
use super::{Event, Run};
use crate::record::{Attempt, Dataset, Failure, Limits, Outcome, short_id};
use crate::worker::{Halt, Halted};

/// An attempt this quick is not worth a sync of the store beforehand.
const SHORT: Duration = Duration::from_millis(100);

pub struct Job<'a> {
    pub run: &'a Run<'a>,
    pub pool: Pool<'a>,
    pub copy: Option<WorkingCopy>,
    ground: Weak<Ground>,
    /// For each implementation, whether its last attempt was short.
    was_short: Vec<bool>,
}

impl<'a> Job<'a> {
    pub fn new(run: &'a Run<'a>) -> anyhow::Result<Self> {
        let was_short = vec![false; run.cast.implementations.len()];
        Ok(Self { run, pool: Pool::new(run)?, copy: None, ground: Weak::new(), was_short })
    }

    /// Refuses the manifest if an evaluator would never see its problem's `semantics`.
    pub fn check_semantics(&mut self) -> Halted<()> {
        for problem in
            self.run.cast.problems.iter().filter(|problem| problem.declared.semantics.is_some())
        {
            let evaluator = match self.pool.take(&problem.evaluator, &mut Vec::new()) {
                Ok(evaluator) => evaluator,
                // Its attempts will say why it does not start.
                Err(Halt::Fault(_)) => continue,
                Err(halt) => return Err(halt),
            };
            if !evaluator.offers(Capability::ProblemSemantics) {
                let key = crate::manifest::Key::from_iter([
                    "problems",
                    &problem.declared.name,
                    "semantics",
                ]);
                let mistake = key.mistake("the evaluator cannot take `semantics`").in_name();
                let mistake = mistake.hint("it must offer the capability `problem_semantics`; `parameters` reach any evaluator");
                return Err(Halt::Host(self.run.benchmark().document.refuse(&mistake).into()));
            }
            self.pool.retain(|_| false)?;
            self.pool.keep(evaluator, &mut Vec::new())?;
        }
        Ok(())
    }

    pub fn take_on(&mut self, task: &Task) -> Halted<()> {
        if self.run.signals.interrupted() {
            return Err(Halt::Interrupted);
        }
        let entry = task.entry();
        let mut attempt = match (&task.ground.dataset, entry.settled.get()) {
            (Err(unmade), _) => Attempt::clone(unmade),
            (_, Some(settled)) => Attempt::clone(settled),
            (Ok(dataset), None) => self.measure(task, dataset)?,
        };
        let settings = self.run.benchmark().implementations[task.implementation()].settings;
        attempt.limits = Limits { timeout: settings.timeout.map(Into::into) };
        if let Some(outcome) = for_the_rest(&attempt.outcome) {
            entry.settled.get_or_init(|| Box::new(Attempt { outcome, ..Attempt::default() }));
        }
        let (series, repetition) = (&entry.series, task.repetition());
        let id = short_id(&(&self.run.record.id, series.id, repetition));
        Ok((self.run.emit)(Event::Finished { series, repetition, id: &id, attempt: &attempt })?)
    }

    pub fn finish(&mut self) -> Halted<()> {
        self.pool.retain(|_| false)
    }

    pub fn working_copy(&mut self, dataset: &Arc<Dataset>) -> anyhow::Result<&mut WorkingCopy> {
        let copy = match self.copy.take().filter(|copy| Arc::ptr_eq(&copy.dataset, dataset)) {
            Some(copy) => copy,
            None => WorkingCopy::new(
                dataset.clone(),
                self.run.scratch.name(&self.pool.datasets, "dataset"),
                self.run.store,
            )?,
        };
        Ok(self.copy.insert(copy))
    }

    fn measure(&mut self, task: &Task, dataset: &Arc<Dataset>) -> Halted<Attempt> {
        self.enter(&task.ground)?;
        let position = task.implementation();
        (self.run.emit)(Event::Starting {
            series: &task.entry().series,
            is_short: self.was_short[position],
        })?;
        loop {
            let start = Instant::now();
            self.run.signals.take_resumed();
            let attempt = self.attempt(task, dataset)?;
            // The clock ran on while the host was suspended, so the attempt is made again.
            if !self.run.signals.take_resumed() {
                self.was_short[position] = start.elapsed() < SHORT;
                return Ok(attempt);
            }
        }
    }

    /// Lets go of the workers that have no part in this comparison.
    fn enter(&mut self, ground: &Arc<Ground>) -> Halted<()> {
        if ptr::eq(self.ground.as_ptr(), Arc::as_ptr(ground)) {
            return Ok(());
        }
        self.ground = Arc::downgrade(ground);
        let (cast, comparison) = (&self.run.cast, &ground.comparison);
        let implementations =
            comparison.implementations.iter().map(|&position| &cast.implementations[position]);
        let taking_part = implementations.chain([&cast.problems[comparison.problem].evaluator]);
        self.pool
            .retain(|blueprint| taking_part.clone().any(|other| ptr::addr_eq(other, blueprint)))
    }
}

/// The outcome of a series' remaining repetitions, if `outcome` decides them.
fn for_the_rest(outcome: &Outcome) -> Option<Outcome> {
    match outcome {
        Outcome::Failed(fault)
            if matches!(fault.failure(), Failure::Timeout | Failure::MemoryLimit) =>
        {
            Some(Outcome::Skipped(format!("in an earlier repetition, {}", fault.reason)))
        }
        Outcome::NotApplicable(_) => Some(outcome.clone()),
        _ => None,
    }
}
