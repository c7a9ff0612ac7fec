//! The requests of one attempt: prepare, then for each point solve, verify and evaluate, and last reset.

use std::time::Duration;

use anyhow::Context;
use metewand_protocol::{
    Applicability, Capability, CheckApplicabilityRequest, EvaluationVerdict, ExecuteRequest,
    FailureCode, PrepareRequest, ResetRequest, ResultEnvelope, Role, json::Object,
};

use super::cast::ProblemPart;
use super::evaluation::Judge;
use super::output::Verifier;
use super::pool::text;
use super::working_copy::WorkingCopy;
use crate::manifest::Timing;
use crate::record::{
    Attempt, Failure, Fault, Nanos, Outcome, Phase, Point, Series, StoredResult, one_line,
};
use crate::store::Store;
use crate::system::empty_folder;
use crate::worker::{Halt, Halted, Worker};

/// What becomes of the implementation's process.
#[derive(PartialEq)]
pub enum Afterwards {
    Reusable,
    Spent,
}

/// A result that the implementation has written, not yet verified.
struct Written {
    manifest: String,
    statistics: Object,
    /// The time of the requests that solved, since the point before.
    time: Duration,
    implementation_time: Option<Nanos>,
    is_last: bool,
}

pub struct Trial<'t, 'a> {
    pub series: &'t Series,
    pub problem: &'t ProblemPart<'a>,
    pub store: &'t Store,
    pub solver: &'t mut Worker<'a>,
    pub evaluator: &'t mut Worker<'a>,
    pub copy: &'t mut WorkingCopy,
    pub attempt: &'t mut Attempt,
}

impl Trial<'_, '_> {
    pub fn perform(&mut self) -> Halted<Afterwards> {
        let context = &self.series.context;
        self.attempt.times_writing = Some(true);
        let applicability_time = self.check_applicability()?;
        self.warm_up()?;
        let prepare_time = self.prepare()?;
        self.attempt.prepare_time = Some(prepare_time.into());
        // The clock is a sum of intervals, which leaves out the host's own work between requests.
        let mut clock = match context.timing {
            Timing::ExecuteOnly => Duration::ZERO,
            Timing::PrepareAndExecute => prepare_time,
            Timing::ColdEndToEnd => self.solver.start_time + applicability_time + prepare_time,
        };
        loop {
            let written = self.solve()?;
            clock += written.time;
            let is_last = written.is_last;
            self.judge(written, clock)?;
            if is_last {
                break;
            }
        }
        if context.reuse_workers && context.timing != Timing::ColdEndToEnd {
            self.reset()
        } else {
            Ok(Afterwards::Spent)
        }
    }

    fn check_applicability(&mut self) -> Halted<Duration> {
        if !self.solver.offers(Capability::Applicability) {
            return Ok(Duration::ZERO);
        }
        let request = CheckApplicabilityRequest {
            dataset_dir: text(&self.copy.dir),
            dataset_manifest: self.copy.dataset.manifest.clone(),
            problem_contract_id: self.problem.contract.clone(),
            problem_parameters: self.series.context.problem_parameters.clone(),
            implementation_parameters: self.series.implementation_parameters.clone(),
        };
        let answer = self.solver.call(Phase::CheckApplicability, &request)?;
        match answer.response.outcome {
            Applicability::Applicable => Ok(answer.time),
            Applicability::NotApplicable => Err(Halt::NotApplicable(one_line(
                &self.solver.blueprint.secrets.hide(&answer.response.reason),
            ))),
        }
    }

    fn warm_up(&mut self) -> Halted<()> {
        let warmup = self.series.context.warmup;
        if warmup == 0 || !self.solver.warm.insert(self.series.id) {
            return Ok(());
        }
        for _ in 0..warmup {
            self.prepare()?;
            self.solve()?;
            if self.reset()? == Afterwards::Spent {
                let fault = Fault::of(
                    Role::Implementation,
                    Failure::WorkerError,
                    Phase::Reset,
                    "cannot `reset`, which `warmup` needs",
                );
                return Err(fault.advice("Implement `reset`, or set `warmup = 0` in this implementation's own `run` table.").into());
            }
        }
        Ok(())
    }

    fn prepare(&mut self) -> Halted<Duration> {
        let request = PrepareRequest {
            dataset_dir: text(&self.copy.dir),
            problem_contract_id: self.problem.contract.clone(),
            problem_parameters: self.series.context.problem_parameters.clone(),
            implementation_parameters: self.series.implementation_parameters.clone(),
            implementation_seed: self.series.context.seed,
        };
        Ok(self.solver.call(Phase::Prepare, &request)?.time)
    }

    /// Brings the implementation to its next point. `execute` is the case of a single point
    /// whose writing is on the clock.
    fn solve(&mut self) -> Halted<Written> {
        empty_folder(&self.solver.output)
            .with_context(|| format!("cannot empty {}", self.solver.output.display()))?;
        let request =
            ExecuteRequest { result_dir: text(&self.solver.output), observation_control: None };
        let answer = self.solver.call(Phase::Execute, &request)?;
        Ok(Written {
            manifest: answer.response.result.manifest,
            statistics: answer.response.statistics,
            time: answer.time,
            implementation_time: answer.response.implementation_time_ns.map(Nanos),
            is_last: true,
        })
    }

    fn judge(&mut self, written: Written, clock: Duration) -> Halted<()> {
        guard(self.copy, Role::Implementation, Phase::Execute)?;
        let verifier = Verifier {
            checks: &self.problem.declared.result_checks,
            validators: &self.problem.plugins.result,
            store: self.store,
        };
        let result = verifier.accept::<ResultEnvelope>(&self.solver.output, &written.manifest)?;
        let judge = Judge { evaluator: self.evaluator, problem: self.problem, store: self.store };
        let evaluation =
            judge.evaluate(&self.series.context, &self.copy.dir, &self.solver.output)?;
        guard(self.copy, Role::ProblemEvaluator, Phase::Evaluate)?;
        if let Some(path) = result.changed() {
            let name = path.file_name().unwrap_or_default().display();
            let fault = Fault::new(
                Failure::InvalidOutput,
                Phase::Evaluate,
                format!("the result changed while it was being evaluated, at `{name}`"),
            );
            return Err(fault.advice("An implementation must finish writing before it answers, and an evaluator must only read the result.").into());
        }
        if evaluation.verdict == EvaluationVerdict::Invalid {
            self.attempt.outcome = Outcome::Invalid("the evaluator rejected the result".to_owned());
        }
        self.attempt.points.push(Point {
            time: clock.into(),
            implementation_time: written.implementation_time,
            verdict: evaluation.verdict,
            metrics: evaluation.metrics,
            statistics: written.statistics,
            result: StoredResult {
                manifest: written.manifest,
                sha256: self.store.keep_bytes(&result.bytes)?,
            },
        });
        Ok(())
    }

    fn reset(&mut self) -> Halted<Afterwards> {
        match self.solver.call(Phase::Reset, &ResetRequest {}) {
            Ok(_) => Ok(Afterwards::Reusable),
            Err(Halt::Fault(fault))
                if fault.code == Some(FailureCode::UnsupportedOperation.to_string()) =>
            {
                Ok(Afterwards::Spent)
            }
            Err(halt) => Err(halt),
        }
    }
}

/// Fails the worker in `role` if the dataset is no longer what it was.
pub fn guard(copy: &mut WorkingCopy, role: Role, phase: Phase) -> Halted<()> {
    let Some(what) = copy.altered() else { return Ok(()) };
    let fault =
        Fault::of(role, Failure::DatasetMutation, phase, format!("altered the dataset: {what}"));
    Err(fault
        .advice("`dataset_dir` is only for reading. To change a file, work on a copy in TMPDIR.")
        .into())
}
