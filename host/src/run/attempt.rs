//! Stages an attempt: gathers its workers and dataset, and sees to each however it ends.

use std::sync::Arc;

use metewand_protocol::Role;

use super::job::Job;
use super::queue::Task;
use super::trial::{Afterwards, Trial, guard};
use crate::record::{Attempt, Dataset, Failure, Log, Phase};
use crate::worker::{Halt, Halted};

impl<'a> Job<'a> {
    pub fn attempt(&mut self, task: &Task, dataset: &Arc<Dataset>) -> Halted<Attempt> {
        let (mut attempt, mut logs) = (Attempt::default(), Vec::new());
        if let Err(halt) = self.stage(task, dataset, &mut attempt, &mut logs) {
            attempt.outcome = halt.into_outcome()?;
        }
        attempt.logs = self.run.store.keep_logs(&logs)?;
        Ok(attempt)
    }

    fn stage(
        &mut self,
        task: &Task,
        dataset: &Arc<Dataset>,
        attempt: &mut Attempt,
        logs: &mut Vec<Log>,
    ) -> Halted<()> {
        let run = self.run;
        let problem = &run.cast.problems[task.ground.comparison.problem];
        self.working_copy(dataset)?;
        // The evaluator starts first, so that its start-up overlaps no timed interval.
        let mut evaluator = self.pool.take(&problem.evaluator, logs)?;
        let mut solver =
            match self.pool.take(&run.cast.implementations[task.implementation()], logs) {
                Ok(solver) => solver,
                Err(halt) => return self.pool.keep(evaluator, logs).and(Err(halt)),
            };
        let copy = self.working_copy(dataset)?;
        let mut trial = Trial {
            series: &task.entry().series,
            problem,
            store: run.store,
            solver: &mut solver,
            evaluator: &mut evaluator,
            copy,
            attempt,
        };
        let mut ended = trial.perform();

        let (solver_is_sound, evaluator_is_sound) = match &ended {
            Ok(_) | Err(Halt::NotApplicable(_)) => (true, true),
            Err(Halt::Fault(fault)) => (false, fault.role == Some(Role::Implementation)),
            Err(Halt::Interrupted | Halt::Host(_)) => (false, false),
        };
        match ended {
            Ok(Afterwards::Reusable) => self.pool.keep(solver, logs)?,
            _ => self.pool.end(&mut solver, solver_is_sound, logs)?,
        }
        match evaluator_is_sound {
            true => self.pool.keep(evaluator, logs)?,
            false => self.pool.end(&mut evaluator, false, logs)?,
        }

        // However the attempt ended, the next one gets the true bytes.
        let is_mutation = |ended: &Halted<_>| matches!(ended, Err(Halt::Fault(fault)) if fault.kind == Failure::DatasetMutation);
        if !is_mutation(&ended) && !matches!(ended, Err(Halt::Interrupted | Halt::Host(_))) {
            let culprit =
                if evaluator_is_sound { Role::Implementation } else { Role::ProblemEvaluator };
            ended = guard(self.working_copy(dataset)?, culprit, Phase::Verify).and(ended);
        }
        if is_mutation(&ended) {
            self.copy = None;
            // An idle worker may still hold the altered files.
            self.pool.retain(|_| false)?;
        }
        ended.map(drop)
    }
}
