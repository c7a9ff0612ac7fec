//! Stages an attempt: gathers its workers and dataset, and sees to each however it ends.

use metewand_protocol::Role;

use super::job::Job;
use super::queue::Task;
use super::solver::Solver;
use super::supply::Posed;
use super::trial::Trial;
use crate::record::{Attempt, Failure, Log, Phase, StopReason};
use crate::worker::{Halt, Halted};

impl Job<'_> {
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
        let run = self.run;
        let problem = &run.cast.problems[task.ground.comparison.problem];
        let views = &self.copies.views(posed)?;
        // The evaluator starts first, so that its start-up overlaps no timed interval.
        let mut evaluator = self.pool.take(&problem.evaluator, logs)?;
        let mut worker =
            match self.pool.take(&run.cast.implementations[task.implementation()], logs) {
                Ok(worker) => worker,
                Err(halt) => return self.pool.keep(evaluator, logs).and(Err(halt)),
            };
        let solver = Solver { worker: &mut worker, series: &task.entry().series, problem, views };
        let mut trial = Trial {
            solver,
            evaluator: &mut evaluator,
            copies: &mut self.copies,
            store: run.store,
            setup_key: task.setup_key(),
            attempt,
        };
        let ended = trial.perform();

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
}
