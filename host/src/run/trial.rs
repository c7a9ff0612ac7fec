//! One attempt: prepare, then for each point solve, verify and evaluate, and last reset.

use std::time::Duration;

use metewand_protocol::{
    Capability, Digest, EvaluationVerdict, ResultEnvelope, Role, json::Object,
};
use serde_json::Value;

use super::copies::Copies;
use super::curve::{self, Pace};
use super::evaluation::{Evaluation, Judge};
use super::output::Verifier;
use super::result_files::ResultFiles;
use super::solver::Solver;
use super::stride::{Stride, Used};
use crate::manifest::Timing;
use crate::record::{
    Attempt, Call, Failure, Fault, Outcome, Phase, Point, StopReason, StoredResult,
};
use crate::store::Store;
use crate::worker::{Halted, Leftovers, Worker};

/// About what a worker spends on copying the arguments of one call in a batch.
const COPYING: Duration = Duration::from_nanos(500);

pub struct Trial<'t, 'a> {
    pub solver: Solver<'t, 'a>,
    pub evaluator: &'t mut Worker<'a>,
    pub copies: &'t mut Copies<'a>,
    pub store: &'t Store,
    pub result_files: ResultFiles<'t>,
    /// What identifies its set-up, if that may be used again.
    pub setup_key: Option<Digest>,
    /// Whether attempts like it have been over in a moment.
    pub is_brief: bool,
    /// How long a batch of short calls should take.
    pub batch_time: Duration,
    /// The points of this attempt's first call. A further call that repeats one is not judged anew.
    pub judged: Vec<Point>,
    pub attempt: &'t mut Attempt,
}

/// What is to become of the implementation's process after a call.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub enum Afterwards {
    Keep,
    ShutDown,
    Kill,
}

/// What the timing scope covers before the implementation begins to solve.
#[derive(Clone, Copy, Default)]
struct HeadStart {
    time: Duration,
    cpu_time: Duration,
}

impl Trial<'_, '_> {
    pub fn perform(&mut self) -> Halted<Afterwards> {
        let context = &*self.solver.series.context;
        self.attempt.times_writing = Some(!self.solver.steps());
        let applicability_time = self.solver.check_applicability()?;
        self.warm_up()?;
        let history = &mut self.solver.worker.history;
        let is_first = history.series.insert(self.solver.series.id) && !history.may_have_warmed();
        let is_first = is_first || self.solver.is_program();
        self.attempt.call = Some(if is_first { Call::First } else { Call::Later });
        self.hush();
        let mut cpu_before = match context.timing {
            Timing::ExecuteOnly => None,
            Timing::PrepareAndExecute => self.solver.cpu_time()?,
            Timing::ColdEndToEnd => Some(Duration::ZERO),
        };
        let setup_time = self.solver.set_up(self.setup_key)?;
        let has_setup_files = self.keep_setup_files();
        let start_time = self.solver.worker.start_time + applicability_time;
        let calls = self.batch_size();
        self.attempt.is_batched = calls.is_some();
        for control in controls(&context.curve) {
            if self.attempt.points.last().is_some_and(|last| last.time >= context.budget.time) {
                self.attempt.stop_reason = Some(StopReason::TimeBudget);
                break;
            }
            let prepare_time = setup_time + self.solver.prepare(control, calls, setup_time)?;
            self.attempt.prepare_time.get_or_insert(prepare_time.into());
            // The clock is a sum of intervals, which leaves out the host's own work between them.
            let head_start = match context.timing {
                Timing::ExecuteOnly => HeadStart::default(),
                Timing::PrepareAndExecute => self.head_start(prepare_time, cpu_before)?,
                Timing::ColdEndToEnd => self.head_start(start_time + prepare_time, cpu_before)?,
            };
            if self.solve(control, head_start)? != StopReason::Finished {
                break;
            }
            if control.is_some() && self.solver.is_program() {
                // Each point is a process of its own, and finds no earlier point's files either.
                self.solver.worker.workspace.restore();
            }
            cpu_before = if cpu_before.is_some() { self.solver.cpu_time()? } else { None };
        }
        // The next attempt of a program starts anew, without the files of this one's set-up.
        let is_spent = has_setup_files && self.solver.is_program() && self.setup_key.is_none();
        let may_stay = context.reuse_workers && context.timing != Timing::ColdEndToEnd && !is_spent;
        let stays = may_stay && self.solver.reset()? && self.remove_leftovers();
        Ok(if stays { Afterwards::Keep } else { Afterwards::ShutDown })
    }

    /// Gives whether a set-up has just made files.
    fn keep_setup_files(&mut self) -> bool {
        let worker = &mut self.solver.worker;
        worker.offers(Capability::Setup) && worker.workspace.keep()
    }

    /// Gives whether the process's folders are again as they were before the call.
    fn remove_leftovers(&mut self) -> bool {
        let leftovers = self.solver.worker.workspace.restore();
        if leftovers == Leftovers::Removed && !self.solver.is_program() {
            let history = &mut self.solver.worker.history;
            // Within a batch, a call would find the files of the one before.
            (history.has_lost_files, history.repeatable_call) = (true, None);
        }
        leftovers != Leftovers::Irreversible
    }

    /// How many calls to time together, if the last was short enough for more than one.
    pub fn batch_size(&self) -> Option<u64> {
        let (worker, series) = (&self.solver.worker, self.solver.series);
        // What a set-up returns cannot be copied, so it must be one that attempts may share.
        let is_possible = worker.offers(Capability::Batch)
            && series.context.timing == Timing::ExecuteOnly
            && (self.setup_key.is_some() || !worker.offers(Capability::Setup));
        let (_, time) = worker.history.repeatable_call.filter(|(id, _)| *id == series.id)?;
        let calls = self.batch_time.div_duration_f64(time + COPYING) as u64;
        (is_possible && calls > 1).then_some(calls)
    }

    /// Takes a prepared implementation from point to point. Under a `control`, the solver
    /// restarts for each point, so only where it ends is one.
    fn solve(&mut self, control: Option<&Object>, head_start: HeadStart) -> Halted<StopReason> {
        let context = &*self.solver.series.context;
        let mut pace = Pace::new(context.budget);
        loop {
            self.hush();
            let stride = self.solver.stride(pace.next_stride(), control, pace.time)?;
            pace.add(&stride);
            self.attempt.batch_size = stride.calls;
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
                self.judge(stride, &pace, head_start, control)?;
            }
            let reached = is_point.then(|| curve::verdict(&self.attempt.points, context)).flatten();
            if let Some(reason) = reached.or(spent) {
                self.attempt.stop_reason = is_curve.then_some(reason);
                return Ok(reason);
            }
        }
    }

    fn judge(
        &mut self,
        stride: Stride,
        pace: &Pace,
        head_start: HeadStart,
        control: Option<Value>,
    ) -> Halted<()> {
        let waited = stride.used.waited.map(|_| pace.waited);
        let mut used = Used { cpu_time: pace.cpu_time, waited, ..stride.used };
        let mut written = self.solver.write(stride)?;
        if self.solver.is_program() {
            used = self.solver.of_program(&mut written.statistics, used)?;
            self.attempt.left_running |=
                written.statistics.remove("left_running") == Some(true.into());
        }
        let secrets = &self.solver.worker.blueprint.secrets;
        secrets.hide_in_object(&mut written.statistics);
        let Solver { worker, series, problem, views } = &mut self.solver;
        self.copies.guard(Role::Implementation, Phase::Execute)?;
        let verifier = Verifier {
            checks: &problem.declared.result_checks,
            validators: &problem.plugins.result,
            store: self.store,
            secrets,
        };
        let result = verifier.accept_with::<ResultEnvelope>(
            &mut worker.output,
            &written.manifest,
            |file, size, declared| self.result_files.add_file(file, size, declared),
        )?;
        let sha256 =
            self.result_files.add_envelope(&result, [&self.judged, &self.attempt.points])?;
        let stored = StoredResult { manifest: written.manifest, sha256 };
        let known = self.judged.get(self.attempt.points.len()).filter(|it| it.result == stored);
        let evaluation = match known.cloned() {
            Some(Point { verdict, reason, metrics, .. }) => Evaluation { verdict, reason, metrics },
            None => {
                let (evaluator, context, store) =
                    (&mut *self.evaluator, &series.context, self.store);
                let judge = Judge { evaluator, problem, context, store };
                judge.evaluate(views, worker.output.path(), &stored.manifest)?
            }
        };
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
            time: (head_start.time + pace.time).into(),
            implementation_time: pace.own_time,
            cpu_time: used.cpu_time.map(|time| (head_start.cpu_time + time).into()),
            waited: used.waiting_for_others(pace.time, series.context.threads).map(Into::into),
            later: None,
            peak_memory: used.peak_memory,
            verdict: evaluation.verdict,
            reason,
            metrics: evaluation.metrics,
            statistics: written.statistics,
            result: stored,
        });
        Ok(())
    }

    fn head_start(&mut self, time: Duration, cpu_before: Option<Duration>) -> Halted<HeadStart> {
        Ok(HeadStart {
            time,
            cpu_time: self
                .solver
                .cpu_time()?
                .unwrap_or_default()
                .saturating_sub(cpu_before.unwrap_or_default()),
        })
    }

    /// Keeps the evaluator's threads off the implementation's cores until its next request.
    fn hush(&mut self) {
        if !self.is_brief {
            self.evaluator.pause();
        }
    }

    /// Of a curve, a warm-up takes the first point.
    fn warm_up(&mut self) -> Halted<()> {
        let series = self.solver.series;
        if series.context.warmup == 0 || !self.solver.worker.history.series.insert(series.id) {
            return Ok(());
        }
        for _ in 0..series.context.warmup {
            let control = series.context.curve.first();
            self.solver.set_up(self.setup_key)?;
            self.solver.prepare(control, None, Duration::ZERO)?;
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
            self.solver.worker.look_at_memory(Phase::Reset)?;
            self.solver.worker.gauge().note_warm_up();
        }
        if self.solver.worker.workspace.keep() {
            // The files are for this configuration alone, and a batch's calls might add to them.
            let history = &mut self.solver.worker.history;
            (history.has_warmed, history.repeatable_call) = (true, None);
        }
        self.solver.worker.start_over()
    }
}

/// Each control of a `curve`; without one, a single pass with none.
fn controls(curve: &[Object]) -> impl Iterator<Item = Option<&Object>> {
    curve.iter().map(Some).chain(curve.is_empty().then_some(None))
}
