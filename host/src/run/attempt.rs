//! Stages an attempt: gathers its workers and dataset, and sees to each however it ends.

use std::time::Duration;

use metewand_protocol::Role;

use super::job::Job;
use super::queue::Task;
use super::solver::Solver;
use super::supply::Posed;
use super::trial::Trial;
use crate::record::{Attempt, Failure, Log, Phase, StopReason};
use crate::worker::{Halt, Halted, Worker};

/// Around an attempt this brief, pausing the other workers would cost more than it guards.
const BRIEF: Duration = Duration::from_millis(5);

impl<'a> Job<'a> {
    pub fn attempt(&mut self, task: &Task, posed: &Posed) -> Halted<Attempt> {
        let (mut attempt, mut logs) = (Attempt::default(), Vec::new());
        if let Err(halt) = self.stage(task, posed, &mut attempt, &mut logs) {
            attempt.outcome = halt.into_outcome()?;
            attempt.stop_reason =
                attempt.is_curve().then(|| StopReason::cut_short(&attempt.outcome));
        }
        attempt.logs = self.run.store.keep_logs(&logs)?;
        Ok(attempt)
    }

    fn stage(
        &mut self,
        task: &Task,
        posed: &Posed,
        attempt: &mut Attempt,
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
        let solver = Solver { worker: &mut worker, series: &entry.series, problem, views };
        let mut trial = Trial {
            solver,
            evaluator: &mut evaluator,
            copies: &mut self.copies,
            store: run.store,
            setup_key: entry.setup_key,
            is_brief,
            attempt,
        };
        let ended = trial.perform().map_err(|halt| run.scratch.unless_full(halt));

        let (solver_is_sound, evaluator_is_sound) = match &ended {
            Ok(_) | Err(Halt::NotApplicable(_)) => (true, true),
            Err(Halt::Fault(fault)) => (false, fault.role == Some(Role::Implementation)),
            Err(Halt::Interrupted | Halt::Host(_)) => (false, false),
        };
        match ended {
            Ok(true) => self.pool.keep(worker, logs)?,
            _ => self.pool.end(&mut worker, solver_is_sound, logs)?,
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

    /// A process for the implementation that carries no earlier attempt's memory, with its peak
    /// restarted, and with no rival at work beside it.
    fn lean_solver(
        &mut self,
        task: &Task,
        is_brief: bool,
        logs: &mut Vec<Log>,
    ) -> Halted<Worker<'a>> {
        let blueprint = &self.run.cast.implementations[task.implementation()];
        self.pool.hush(blueprint, is_brief);
        loop {
            let mut worker = self.pool.take(blueprint, logs)?;
            if worker.setup.is_some_and(|(held, _)| Some(held) != task.entry().setup_key) {
                // The last set-up's memory would count toward this one's.
                self.pool.end(&mut worker, true, logs)?;
            } else if worker.restart_peak()? {
                self.pool.end(&mut worker, true, logs)?;
            } else {
                return Ok(worker);
            }
        }
    }
}
