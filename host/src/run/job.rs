//! A job makes attempts one after another, on its own cores, with its own workers and its own
//! copy of the dataset.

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
use crate::record::{Attempt, Limits, Outcome, short_id};
use crate::system::Seat;
use crate::worker::{Halt, Halted};

/// An attempt this quick is not worth a sync of the store beforehand.
const SHORT: Duration = Duration::from_millis(100);

pub struct Job<'a> {
    pub run: &'a Run<'a>,
    pub pool: Pool<'a>,
    pub copies: Copies<'a>,
    ground: Weak<Ground>,
    /// For each implementation, how long its last attempt took.
    pub last_took: Vec<Duration>,
}

impl<'a> Job<'a> {
    pub fn new(run: &'a Run<'a>, seat: &'a Seat) -> anyhow::Result<Self> {
        let (copies, last_took) =
            (Copies::new(run, seat)?, vec![Duration::MAX; run.cast.implementations.len()]);
        Ok(Self {
            run,
            pool: Pool::new(run, seat, &copies)?,
            copies,
            ground: Weak::new(),
            last_took,
        })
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
        let attempt = match (&task.ground.dataset, entry.settled.get()) {
            (Err(unmade), _) => Attempt::clone(unmade),
            (_, Some(settled)) => Attempt { outcome: settled.clone(), ..Attempt::default() },
            (Ok(posed), None) => self.measure(task, posed)?,
        };
        // Whoever ends the host may end its workers in the same stroke, through no fault of theirs.
        if attempt.outcome.fault().is_some() && self.run.signals.interrupted() {
            return Err(Halt::Interrupted);
        }
        match &attempt.outcome {
            Outcome::Failed(fault) if fault.is_over_limit() => drop(
                entry
                    .settled
                    .set(Outcome::Skipped(format!("in an earlier repetition, {}", fault.reason))),
            ),
            Outcome::NotApplicable(_) => drop(entry.settled.set(attempt.outcome.clone())),
            _ => {}
        }
        let limits =
            Limits::from(self.run.benchmark().implementations[task.implementation()].settings);
        let (series, repetition) = (&entry.series, task.repetition());
        let id = short_id(&(&self.run.record.id, series.id, repetition));
        Ok((self.run.emit)(Event::Finished {
            series,
            repetition,
            id: &id,
            limits,
            attempt: &attempt,
        })?)
    }

    pub fn finish(&mut self) -> Halted<()> {
        self.pool.retain(|_| false)
    }

    fn measure(&mut self, task: &Task, posed: &Posed) -> Halted<Attempt> {
        self.enter(&task.ground)?;
        let position = task.implementation();
        (self.run.emit)(Event::Starting {
            series: &task.entry().series,
            is_short: self.last_took[position] < SHORT,
        })?;
        loop {
            let (start, awake) = (Instant::now(), self.run.signals.stopwatch());
            let attempt = self.attempt(task, posed)?;
            // No figure can be trusted across a suspension, so the attempt is made again.
            if !awake.was_suspended() {
                self.last_took[position] = start.elapsed();
                return Ok(attempt);
            }
            (self.run.emit)(Event::Warning(
                "the run was suspended during an attempt, which is made again".to_owned(),
            ))?;
            self.pool.retain(|_| false)?;
        }
    }

    /// Lets go of the workers that have no part in this comparison.
    fn enter(&mut self, ground: &Arc<Ground>) -> Halted<()> {
        if ptr::eq(self.ground.as_ptr(), Arc::as_ptr(ground)) {
            return Ok(());
        }
        self.ground = Arc::downgrade(ground);
        let cast = &self.run.cast;
        let implementations =
            ground.lanes.iter().map(|(position, _)| &cast.implementations[*position]);
        let taking_part =
            implementations.chain([&cast.problems[ground.comparison.problem].evaluator]);
        self.pool
            .retain(|blueprint| taking_part.clone().any(|other| ptr::addr_eq(other, blueprint)))
    }
}
