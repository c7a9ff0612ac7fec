//! A job makes attempts one after another, on its own cores, with its own workers and its own
//! copy of the dataset.

use std::ptr;
use std::time::{Duration, Instant};

use metewand_protocol::Role;

use super::attempt::Staged;
use super::copies::Copies;
use super::ground::Entry;
use super::pool::Pool;
use super::queue::{Pass, Task};
use super::supply::Posed;
use super::{Event, Run};
use crate::record::{Attempt, Limits, Outcome, short_id};
use crate::system::Seat;
use crate::worker::{Halt, Halted, SetupSpan, Worker};

/// An attempt this quick is not worth a sync of the store beforehand.
const SHORT: Duration = Duration::from_millis(100);

pub struct Job<'a> {
    pub run: &'a Run<'a>,
    pub pool: Pool<'a>,
    pub copies: Copies<'a>,
    pass: Option<Pass>,
    /// For each implementation, how long its last attempt took.
    pub last_took: Vec<Duration>,
}

impl<'a> Job<'a> {
    pub fn new(run: &'a Run<'a>, seat: &'a Seat) -> anyhow::Result<Self> {
        let (copies, last_took) =
            (Copies::new(run, seat)?, vec![Duration::MAX; run.cast.implementations.len()]);
        Ok(Self { run, pool: Pool::new(run, seat, &copies)?, copies, pass: None, last_took })
    }

    /// Makes the attempt, and with it all others for which its set-up cannot be repeated.
    pub fn take_on(&mut self, task: &Task) -> Halted<()> {
        if !self.make(task)? {
            return Ok(());
        }
        let entries = task.entries().iter().enumerate();
        let sharing = entries.filter(|(_, entry)| entry.setup_key == task.entry().setup_key);
        for (configuration, entry) in sharing {
            *entry.sample() = None;
            let repetitions: Vec<_> = entry.due_among(0..entry.repetitions()).collect();
            for &repetition in &repetitions {
                let (in_pass, is_last_in_pass) =
                    (repetitions.len(), repetitions.last() == Some(&repetition));
                self.make(&Task {
                    configuration,
                    repetition,
                    in_pass,
                    is_last_in_pass,
                    ..task.clone()
                })?;
            }
        }
        Ok(())
    }

    /// Gives whether the process that made the attempt is the last to have its set-up.
    fn make(&mut self, task: &Task) -> Halted<bool> {
        if self.run.signals.interrupted() {
            return Err(Halt::Interrupted);
        }
        let entry = task.entry();
        if !entry.claim(task.repetition) {
            return Ok(false);
        }
        let Staged { attempt, has_last_setup, .. } =
            match (&task.ground.dataset, entry.settled.get()) {
                (Err(unmade), _) => Attempt::clone(unmade).into(),
                (_, Some(settled)) => {
                    Attempt { outcome: settled.clone(), ..Attempt::default() }.into()
                }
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
        self.record(task.implementation(), entry, task.repetition, &attempt)?;
        Ok(has_last_setup)
    }

    pub fn record(
        &self,
        implementation: usize,
        entry: &Entry,
        repetition: u32,
        attempt: &Attempt,
    ) -> anyhow::Result<()> {
        let limits = Limits::from(self.run.benchmark().implementations[implementation].settings);
        let series = &entry.series;
        entry.sample().iter_mut().for_each(|sample| sample.add(series, attempt));
        let id = &short_id(&(&self.run.record.id, series.id, repetition));
        (self.run.emit)(Event::Finished { series, repetition, id, limits, attempt })
    }

    pub fn finish(&mut self) -> Halted<()> {
        self.pool.retain(|_| false)
    }

    fn measure(&mut self, task: &Task, posed: &Posed) -> Halted<Staged> {
        let position = task.implementation();
        (self.run.emit)(Event::Starting {
            series: &task.entry().series,
            is_short: self.last_took[position] < SHORT,
        })?;
        loop {
            let (start, awake) = (Instant::now(), self.run.signals.stopwatch());
            self.dismiss_workers_before(task)?;
            let mut staged = self.attempt(task, posed)?;
            // No figure can be trusted across a suspension, so the attempt is made again.
            if awake.was_suspended() {
                (self.run.emit)(Event::Warning(
                    "the run was suspended during an attempt, which is made again".to_owned(),
                ))?;
                self.pool.retain(|_| false)?;
            } else if !staged.needs_new_process {
                self.last_took[position] = start.elapsed();
                staged.attempt.elapsed = Some(start.elapsed().into());
                return Ok(staged);
            }
        }
    }

    /// Ends the idle workers that must not serve `task` or any attempt after it.
    fn dismiss_workers_before(&mut self, task: &Task) -> Halted<()> {
        let is_new_pass = self.pass.replace(task.pass).is_some_and(|last| last != task.pass);
        let (cast, keeps_none_idle) = (&self.run.cast, self.run.keeps_none_idle());
        let needed = [
            &cast.implementations[task.implementation()],
            &cast.problems[task.ground.comparison.problem].evaluator,
        ];
        let outlasts_passes = |worker: &Worker| {
            worker.blueprint.role() != Role::Implementation
                || worker.blueprint.declared.form.is_program()
                || worker.history.setup_span == Some(SetupSpan::Run)
        };
        self.pool.retain(|worker| {
            (!is_new_pass || outlasts_passes(worker))
                && (!keeps_none_idle || needed.iter().any(|it| ptr::addr_eq(*it, worker.blueprint)))
        })
    }
}
