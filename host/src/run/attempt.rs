//! Stages an attempt: gathers its workers and dataset, and sees to each however it ends.

use std::sync::atomic::Ordering;
use std::time::Duration;

use metewand_protocol::Role;

use super::job::Job;
use super::queue::Task;
use super::result_files::ResultFiles;
use super::solver::Solver;
use super::supply::Posed;
use super::trial::{Afterwards, Trial};
use super::{Event, further, setup};
use crate::record::{Attempt, Failure, Log, Outcome, Phase, StopReason};
use crate::worker::{Halt, Halted, Worker};

/// Around an attempt this brief, pausing the other workers would cost more than it guards.
const BRIEF: Duration = Duration::from_millis(5);
/// What the batches of one process take together, and the limits for each.
const BATCHES: Duration = Duration::from_millis(10);
const BATCH: (Duration, Duration) = (Duration::from_micros(25), Duration::from_micros(500));

/// So many further starts are worth telling the user how to save them.
const MANY_WARMED: u64 = 200;

/// An attempt, and what it means for the next.
#[derive(Default)]
pub struct Staged {
    pub attempt: Attempt,
    /// Whether its process is the last to have its set-up.
    pub has_last_setup: bool,
    /// Whether it may have gone wrong only because an earlier call's files were removed.
    pub needs_new_process: bool,
}

impl From<Attempt> for Staged {
    fn from(attempt: Attempt) -> Self {
        Self { attempt, ..Self::default() }
    }
}

impl<'a> Job<'a> {
    pub fn attempt(&mut self, task: &Task, posed: &Posed) -> Halted<Staged> {
        let (mut staged, mut logs) = (Staged::default(), Vec::new());
        let ended = self.stage(task, posed, &mut staged, &mut logs);
        let attempt = &mut staged.attempt;
        if let Err(halt) = ended {
            attempt.outcome = halt.into_outcome()?;
            attempt.stop_reason =
                attempt.is_curve().then(|| StopReason::cut_short(&attempt.outcome));
        }
        attempt.logs = self.run.store.keep_logs(&logs)?;
        Ok(staged)
    }

    fn stage(
        &mut self,
        task: &Task,
        posed: &Posed,
        staged: &mut Staged,
        logs: &mut Vec<Log>,
    ) -> Halted<()> {
        let (run, entry) = (self.run, task.entry());
        let problem = &run.cast.problems[task.ground.comparison.problem];
        let views = &self.copies.views(posed)?;
        let is_brief = self.last_took[task.implementation()] < BRIEF;
        // The evaluator starts first, so that its start-up overlaps no timed interval.
        let mut evaluator = self.pool.take(&problem.evaluator, logs)?;
        let mut worker = match self.lean_solver(task, is_brief, logs) {
            Ok(worker) => worker,
            Err(halt) => return self.pool.keep(evaluator, logs).and(Err(halt)),
        };
        let had_lost_files = worker.history.has_lost_files;
        let solver = Solver { worker: &mut worker, series: &entry.series, problem, views };
        let calls_in_process = (task.in_pass * task.entries().len()) as u32;
        let mut trial = Trial {
            solver,
            evaluator: &mut evaluator,
            copies: &mut self.copies,
            store: run.store,
            result_files: ResultFiles::new(run.store, run.benchmark().keep_results, &run.secrets),
            setup_key: entry.setup_key,
            is_brief,
            batch_time: (BATCHES / calls_in_process).clamp(BATCH.0, BATCH.1),
            judged: Vec::new(),
            attempt: &mut staged.attempt,
        };
        // With several jobs, the next attempt may go to another job's process.
        let is_last = task.is_last_in_pass || run.benchmark().jobs > 1;
        let ended = further::perform(&mut trial, task, is_last, &run.probes)
            .map_err(|halt| run.scratch.unless_full(halt));
        if !matches!(ended, Err(Halt::Interrupted | Halt::Host(_))) {
            trial.result_files.keep(trial.attempt)?;
        }

        let (mut afterwards, evaluator_is_sound) = match &ended {
            Ok(afterwards) => (*afterwards, true),
            Err(Halt::NotApplicable(_)) => (Afterwards::ShutDown, true),
            Err(Halt::Fault(fault)) => (Afterwards::Kill, fault.role == Some(Role::Implementation)),
            Err(Halt::Interrupted | Halt::Host(_)) => (Afterwards::Kill, false),
        };
        let is_invalid = matches!(staged.attempt.outcome, Outcome::Invalid(_));
        staged.needs_new_process = had_lost_files && (is_invalid || ended.is_err());
        if staged.needs_new_process {
            afterwards = afterwards.max(Afterwards::ShutDown);
        }
        staged.has_last_setup =
            afterwards == Afterwards::Keep && setup::is_the_last(&mut worker, task, run);
        let is_new_each_time =
            worker.blueprint.declared.form.is_program() && !staged.has_last_setup;
        staged.attempt.process =
            Some(if is_new_each_time { run.next_process() } else { worker.number });
        if matches!(ended, Ok(Afterwards::ShutDown)) {
            run.is_single_use[task.implementation()].store(true, Ordering::Relaxed);
        }
        match afterwards {
            Afterwards::Keep => self.pool.keep(worker, logs)?,
            _ => self.pool.end(&mut worker, afterwards == Afterwards::ShutDown, logs)?,
        }
        match evaluator_is_sound {
            true => self.pool.keep(evaluator, logs)?,
            false => self.pool.end(&mut evaluator, false, logs)?,
        }
        if matches!(ended, Err(Halt::Interrupted | Halt::Host(_))) {
            return ended.map(drop);
        }

        // However the attempt ended, the next one gets the true bytes.
        let culprit =
            if evaluator_is_sound { Role::Implementation } else { Role::ProblemEvaluator };
        let ended = self.copies.guard(culprit, Phase::Verify).and(ended);
        if matches!(&ended, Err(Halt::Fault(fault)) if fault.kind == Failure::DatasetMutation) {
            // An idle worker may still hold the altered files.
            self.pool.retain(|_| false)?;
        }
        ended.map(drop)
    }

    /// A process for the implementation that carries no earlier attempt's memory and no other
    /// configuration's head start, with its peak restarted, and with no rival at work beside it.
    fn lean_solver(
        &mut self,
        task: &Task,
        is_brief: bool,
        logs: &mut Vec<Log>,
    ) -> Halted<Worker<'a>> {
        let (blueprint, entry) =
            (&self.run.cast.implementations[task.implementation()], task.entry());
        self.pool.hush(blueprint, is_brief);
        loop {
            let mut worker = self.pool.take(blueprint, logs)?;
            let history = &worker.history;
            // Another set-up's memory would count toward this one's.
            let has_other_setup =
                history.setup.is_some_and(|(held, _)| Some(held) != entry.setup_key);
            let has_head_start = history.setup.is_none()
                && history.may_have_warmed()
                && !history.series.contains(&entry.series.id);
            if has_head_start
                && entry.series.context.warmup == 0
                && self.run.warmed_processes.fetch_add(1, Ordering::Relaxed) == MANY_WARMED
            {
                (self.run.emit)(Event::Warning(format!(
                    "the first calls of `{}` are slower than its later ones, so each of its configurations starts processes of its own. If only later calls matter, `warmup = 1` saves that",
                    entry.series.context.implementation
                )))?;
            }
            if has_other_setup
                || has_head_start
                || worker.restart_peak()?
                || worker.carries_over_to(entry.series.id)?
            {
                self.pool.end(&mut worker, true, logs)?;
            } else {
                return Ok(worker);
            }
        }
    }
}
