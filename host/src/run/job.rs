//! A job makes attempts one after another, with its own workers and its own copy of the dataset.

use std::ptr;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use metewand_protocol::Capability;

use super::copies::Copies;
use super::pool::Pool;
use super::queue::{Ground, Task};
use super::supply::Posed;
use super::{Event, Run};
use crate::manifest::Mistake;
use crate::record::{Attempt, Failure, Limits, Outcome, short_id};
use crate::worker::{Halt, Halted};

/// An attempt this quick is not worth a sync of the store beforehand.
const SHORT: Duration = Duration::from_millis(100);

pub struct Job<'a> {
    pub run: &'a Run<'a>,
    pub pool: Pool<'a>,
    pub copies: Copies<'a>,
    ground: Weak<Ground>,
    /// For each implementation, whether its last attempt was short.
    was_short: Vec<bool>,
}

impl<'a> Job<'a> {
    pub fn new(run: &'a Run<'a>) -> anyhow::Result<Self> {
        let was_short = vec![false; run.cast.implementations.len()];
        let copies = Copies::new(run)?;
        Ok(Self { run, pool: Pool::new(run, &copies)?, copies, ground: Weak::new(), was_short })
    }

    /// A mistake for each evaluator that would never see its problem's `semantics`.
    pub fn untaken_semantics(&mut self) -> Halted<Vec<Mistake>> {
        let mut mistakes = Vec::new();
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
                let mistake = problem
                    .declared
                    .parameters
                    .key
                    .join("semantics")
                    .mistake("the evaluator cannot take `semantics`")
                    .in_name();
                mistakes.push(mistake.hint("it must offer the capability `problem_semantics`; `parameters` reach any evaluator"));
            }
            self.pool.retain(|_| false)?;
            self.pool.keep(evaluator, &mut Vec::new())?;
        }
        Ok(mistakes)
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

    fn measure(&mut self, task: &Task, dataset: &Posed) -> Halted<Attempt> {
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
