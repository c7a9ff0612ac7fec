//! One attempt: prepare, then for each point solve, verify and evaluate, and last reset.

use std::time::Duration;

use metewand_protocol::{Digest, EvaluationVerdict, ResultEnvelope, Role, json::Object};
use serde_json::Value;

use super::copies::Copies;
use super::curve::{self, Pace};
use super::evaluation::Judge;
use super::output::Verifier;
use super::solver::{Solver, Stride};
use crate::manifest::Timing;
use crate::record::{
    Attempt, Failure, Fault, Nanos, Outcome, Phase, Point, StopReason, StoredResult,
};
use crate::store::Store;
use crate::worker::{Halted, Worker};

pub struct Trial<'t, 'a> {
    pub solver: Solver<'t, 'a>,
    pub evaluator: &'t mut Worker<'a>,
    pub copies: &'t mut Copies<'a>,
    pub store: &'t Store,
    /// What identifies its set-up, if that may be used again.
    pub setup_key: Option<Digest>,
    pub attempt: &'t mut Attempt,
}

impl Trial<'_, '_> {
    /// Gives whether the implementation's process can serve another attempt.
    pub fn perform(&mut self) -> Halted<bool> {
        let context = &*self.solver.series.context;
        self.attempt.times_writing = Some(!self.solver.steps());
        let applicability_time = self.solver.check_applicability()?;
        self.warm_up()?;
        let setup_time = self.solver.set_up(self.setup_key)?;
        let start_time = self.solver.worker.start_time + applicability_time;
        for control in controls(&context.curve) {
            let prepare_time = setup_time + self.solver.prepare(control, setup_time)?;
            self.attempt.prepare_time.get_or_insert(prepare_time.into());
            // The clock is a sum of intervals, which leaves out the host's own work between them.
            let head_start = match context.timing {
                Timing::ExecuteOnly => Duration::ZERO,
                Timing::PrepareAndExecute => prepare_time,
                Timing::ColdEndToEnd => start_time + prepare_time,
            };
            if self.solve(control, head_start)? != StopReason::Finished {
                break;
            }
        }
        Ok(context.reuse_workers
            && context.timing != Timing::ColdEndToEnd
            && self.solver.reset()?)
    }

    /// Takes a prepared implementation from point to point. Under a `control`, the solver
    /// restarts for each point, so only where it ends is one.
    fn solve(&mut self, control: Option<&Object>, head_start: Duration) -> Halted<StopReason> {
        let context = &*self.solver.series.context;
        let mut pace = Pace::new(context.budget);
        loop {
            let stride = self.solver.stride(pace.next_stride(), control, pace.time)?;
            pace.add(&stride);
            let spent = if stride.finished { Some(StopReason::Finished) } else { pace.exhausted() };
            let is_curve = control.is_some()
                || pace.steps > 1
                || !stride.finished
                || !self.attempt.points.is_empty();
            let is_point = if control.is_some() {
                spent.is_some()
            } else {
                stride.steps > 0 || self.attempt.points.is_empty()
            };
            if is_point {
                let control = is_curve.then(|| {
                    control.map_or(pace.steps.into(), |control| Value::Object(control.clone()))
                });
                self.judge(stride, head_start + pace.time, pace.own_time, control)?;
            }
            let reached = is_point
                .then(|| curve::verdict(&self.attempt.points, context.ranking.as_ref()))
                .flatten();
            if let Some(reason) = reached.or(spent) {
                self.attempt.stop_reason = is_curve.then_some(reason);
                return Ok(reason);
            }
        }
    }

    fn judge(
        &mut self,
        stride: Stride,
        time: Duration,
        own_time: Option<Nanos>,
        control: Option<Value>,
    ) -> Halted<()> {
        let written = self.solver.write(stride)?;
        let Solver { worker, series, problem, views } = &self.solver;
        self.copies.guard(Role::Implementation, Phase::Execute)?;
        let verifier = Verifier {
            checks: &problem.declared.result_checks,
            validators: &problem.plugins.result,
            store: self.store,
        };
        let result = verifier.accept::<ResultEnvelope>(&worker.output, &written.manifest)?;
        let judge = Judge {
            evaluator: self.evaluator,
            problem,
            context: &series.context,
            store: self.store,
        };
        let evaluation = judge.evaluate(views, &worker.output, &written.manifest)?;
        self.copies.guard(Role::ProblemEvaluator, Phase::Evaluate)?;
        if let Some(path) = result.changed() {
            let name = path.file_name().unwrap_or_default().display();
            let fault = Fault::new(
                Failure::InvalidOutput,
                Phase::Evaluate,
                format!("the result changed while it was being evaluated, at `{name}`"),
            );
            return Err(fault.advice("An implementation must finish writing before it answers, and an evaluator must only read the result.").into());
        }
        let reason = (evaluation.verdict == EvaluationVerdict::Invalid).then(|| {
            evaluation.reason.unwrap_or_else(|| "the evaluator rejected the result".to_owned())
        });
        // A curve may pass through invalid points. The attempt stands or falls with its last.
        self.attempt.outcome = reason.clone().map_or(Outcome::Ok, Outcome::Invalid);
        self.attempt.points.push(Point {
            control,
            time: time.into(),
            implementation_time: own_time,
            verdict: evaluation.verdict,
            reason,
            metrics: evaluation.metrics,
            statistics: written.statistics,
            result: StoredResult {
                manifest: written.manifest,
                sha256: self.store.keep_bytes(&result.bytes)?,
            },
        });
        Ok(())
    }

    /// Of a curve, a warm-up takes the first point.
    fn warm_up(&mut self) -> Halted<()> {
        let series = self.solver.series;
        if series.context.warmup == 0 || !self.solver.worker.warm.insert(series.id) {
            return Ok(());
        }
        for _ in 0..series.context.warmup {
            let control = series.context.curve.first();
            self.solver.set_up(self.setup_key)?;
            self.solver.prepare(control, Duration::ZERO)?;
            self.solver.stride(1, control, Duration::ZERO)?;
            if !self.solver.reset()? {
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
}

/// Each control of a `curve`; without one, a single pass with none.
fn controls(curve: &[Object]) -> impl Iterator<Item = Option<&Object>> {
    curve.iter().map(Some).chain(curve.is_empty().then_some(None))
}
