//! The requests that an attempt makes of its implementation.

use std::time::Duration;

use metewand_plugin_api::UsageQuery;
use metewand_protocol::json::Object;
use metewand_protocol::*;

use super::cast::ProblemPart;
use super::copies::Views;
use crate::record::{Failure, Fault, Nanos, Phase, Series, one_line};
use crate::worker::{Halt, Halted, Timed, Worker};

/// A peak below this may be that of a program's worker rather than the program.
const PROGRAM_WORKER_BYTES: u64 = 32 << 20;

/// A worker's own reading is refused if it is less than the CPU time that the host saw, or the
/// host's interval, by more than these. The second allows for the host's own wait for a core.
const UNEXPLAINED_CPU_TIME: Duration = Duration::from_millis(1);
const UNEXPLAINED_TIME: Duration = Duration::from_millis(10);

pub struct Solver<'t, 'a> {
    pub worker: &'t mut Worker<'a>,
    pub series: &'t Series,
    pub problem: &'t ProblemPart<'a>,
    pub views: &'t Views,
}

/// How far one timed request took the implementation. Of a batch, the figures are for one call.
pub struct Stride {
    pub steps: u64,
    pub finished: bool,
    pub time: Duration,
    pub own_time: Option<Nanos>,
    pub used: Used,
    /// If `time` is the worker's own reading, the number of calls in the batch.
    pub calls: Option<u64>,
    /// `execute` is the stride that finishes, and whose writing is on the clock.
    written: Option<Written>,
}

/// What the implementation and its children used, where the launcher can tell.
#[derive(Clone, Copy)]
pub struct Used {
    pub cpu_time: Option<Duration>,
    pub waited: Option<Duration>,
    /// Since the attempt began.
    pub peak_memory: Option<u64>,
}

impl Used {
    /// Threads that share a core also wait for one another, but then the core is not lost.
    pub fn waiting_for_others(self, time: Duration, cores: usize) -> Option<Duration> {
        let computing = self.cpu_time.unwrap_or_default() / cores as u32;
        Some(self.waited?.min(time.saturating_sub(computing)))
    }
}

/// A result that the implementation has written, not yet verified.
pub struct Written {
    pub manifest: String,
    pub statistics: Object,
}

impl Solver<'_, '_> {
    pub fn steps(&self) -> bool {
        self.worker.offers(Capability::Stepping)
    }

    pub fn is_program(&self) -> bool {
        self.worker.blueprint.declared.form.is_program()
    }

    pub fn check_applicability(&mut self) -> Halted<Duration> {
        if !self.worker.offers(Capability::Applicability) {
            return Ok(Duration::ZERO);
        }
        let request = CheckApplicabilityRequest {
            dataset_dir: self.views.public.clone(),
            dataset_manifest: self.views.manifest.clone(),
            problem_contract_id: self.problem.contract.clone(),
            problem_parameters: self.series.context.problem_parameters.clone(),
            implementation_parameters: self.series.implementation_parameters.clone(),
        };
        let answer = self.worker.call(Phase::CheckApplicability, &request)?;
        match answer.response.outcome {
            Applicability::Applicable => Ok(answer.time),
            Applicability::NotApplicable => Err(Halt::NotApplicable(one_line(
                &self.worker.blueprint.secrets.hide(&answer.response.reason),
            ))),
        }
    }

    /// With a `key`, a set-up that the process holds under it is used again, at its first cost.
    pub fn set_up(&mut self, key: Option<Digest>) -> Halted<Duration> {
        if !self.worker.offers(Capability::Setup) {
            return Ok(Duration::ZERO);
        }
        if let Some((_, time)) = self.worker.history.setup.filter(|(held, _)| Some(*held) == key) {
            return Ok(time);
        }
        let request = SetupRequest(self.preparation(None, None));
        let time = self.worker.call(Phase::Setup, &request)?.time;
        self.worker.history.setup = key.map(|key| (key, time));
        if key.is_some() {
            // The attempts that share it are alike: each counts what it left, none its making.
            self.worker
                .usage(Phase::Setup, UsageQuery { memory: true, ..UsageQuery::default() })?;
            self.worker.start_over()?;
        }
        Ok(time)
    }

    /// `spent` of the limit on preparation has gone on the set-up.
    pub fn prepare(
        &mut self,
        control: Option<&Object>,
        calls: Option<u64>,
        spent: Duration,
    ) -> Halted<Duration> {
        let takes_control =
            if self.steps() { Capability::Context } else { Capability::FreshSequence };
        if control.is_some() && !self.worker.offers(takes_control) {
            let fault = Fault::of(
                Role::Implementation,
                Failure::WorkerError,
                Phase::Prepare,
                format!("does not offer `{takes_control}`, which `curve` needs"),
            );
            return Err(fault
                .advice("Offer that capability, or use `grid` in place of `curve`.")
                .into());
        }
        let request = self.preparation(control, calls);
        self.worker.history.calls_allowed = calls.unwrap_or(1);
        Ok(self.worker.call_after(spent, Phase::Prepare, &request)?.time)
    }

    /// `spent` of the limit on execution has gone on earlier strides.
    pub fn stride(
        &mut self,
        steps: u64,
        control: Option<&Object>,
        spent: Duration,
    ) -> Halted<Stride> {
        if self.steps() {
            let (answer, used) = self.metered(spent, &AdvanceRequest { steps })?;
            let AdvanceResponse { steps_done, finished, implementation_time_ns, calls } =
                answer.response;
            if steps_done > steps || (steps_done == 0 && !finished) {
                let fault = Fault::of(
                    Role::Implementation,
                    Failure::ProtocolError,
                    Phase::Execute,
                    format!("took {steps_done} steps when asked for {steps}"),
                );
                return Err(fault.advice("`advance` takes at most `steps` steps, and at least one unless it has finished.").into());
            }
            let stride = self.as_the_worker_timed_it(
                Stride {
                    steps: steps_done,
                    finished,
                    time: answer.time,
                    own_time: implementation_time_ns.map(Nanos),
                    used,
                    calls: None,
                    written: None,
                },
                calls.unwrap_or(1),
            );
            let is_one_call = spent.is_zero() && finished && control.is_none();
            self.worker.history.repeatable_call =
                is_one_call.then_some((self.series.id, stride.time));
            return Ok(stride);
        }
        let request = ExecuteRequest {
            result_dir: self.worker.assign_output()?,
            observation_control: control.cloned(),
        };
        let (answer, used) = self.metered(spent, &request)?;
        let ExecuteResponse { result, statistics, implementation_time_ns, .. } = answer.response;
        let written = Some(Written { manifest: result.manifest, statistics });
        Ok(Stride {
            steps: 1,
            finished: true,
            time: answer.time,
            own_time: implementation_time_ns.map(Nanos),
            used,
            calls: None,
            written,
        })
    }

    /// The round trip would hide a short call, so a worker that offers `batch` times its calls
    /// itself. Its reading counts only as far as the host's own figures bear it out.
    fn as_the_worker_timed_it(&self, stride: Stride, calls: u64) -> Stride {
        let (Stride { time, used, .. }, cores) = (&stride, self.series.context.threads as u32);
        let is_borne_out = |own: &Duration| {
            used.cpu_time.unwrap_or_default() / cores <= *own + UNEXPLAINED_CPU_TIME
                && *time <= *own + used.waited.unwrap_or_default() + UNEXPLAINED_TIME
        };
        let times_itself = self.worker.offers(Capability::Batch);
        // A program cannot reach the clock of its worker, which is the host's own executable.
        let reading = stride.own_time.map(|own| Duration::from_nanos(own.0)).filter(|own| {
            own <= time && (self.is_program() || (times_itself && is_borne_out(own)))
        });
        let calls = calls.clamp(1, self.worker.history.calls_allowed) as u32;
        let whole = reading.unwrap_or(*time);
        let cpu_time =
            used.cpu_time.map(|it| reading.map_or(it, |own| it.min(own * cores)) / calls);
        Stride {
            time: whole / calls,
            own_time: stride.own_time.map(|own| Nanos(own.0 / u64::from(calls))),
            used: Used { cpu_time, waited: used.waited.map(|it| it / calls), ..*used },
            calls: (reading.is_some() || calls > 1).then_some(calls.into()),
            ..stride
        }
    }

    /// Since the process was launched.
    pub fn cpu_time(&mut self) -> Halted<Option<Duration>> {
        Ok(self.worker.usage(Phase::Execute, UsageQuery::default())?.cpu_time)
    }

    fn metered<R: Request>(
        &mut self,
        spent: Duration,
        request: &R,
    ) -> Halted<(Timed<R::Response>, Used)> {
        let before = self.worker.usage(Phase::Execute, UsageQuery::default())?;
        let answer = self.worker.call_after(spent, Phase::Execute, request)?;
        let after = self
            .worker
            .usage(Phase::Execute, UsageQuery { memory: true, ..UsageQuery::default() })?;
        let since = |after: Option<Duration>, before: Option<Duration>| {
            Some(after?.saturating_sub(before?))
        };
        let (cpu_time, waited) =
            (since(after.cpu_time, before.cpu_time), since(after.waited, before.waited));
        Ok((answer, Used { cpu_time, waited, peak_memory: after.peak_memory_bytes }))
    }

    /// The result as it stands after `stride`.
    pub fn write(&mut self, stride: Stride) -> Halted<Written> {
        if let Some(written) = stride.written {
            return Ok(written);
        }
        let request = SnapshotRequest { result_dir: self.worker.assign_output()? };
        let SnapshotResponse { result, statistics } =
            self.worker.call(Phase::Snapshot, &request)?.response;
        Ok(Written { manifest: result.manifest, statistics })
    }

    /// A program is gone before the host can look at it, so its worker passes on the kernel's
    /// figures, which leave that worker out. Only the host can add up processes side by side.
    pub fn of_program(&self, statistics: &mut Object, sampled: Used) -> Halted<Used> {
        let [cpu_time, peak, waited] = ["cpu_time_ns", "peak_memory_bytes", "waited_ns"]
            .map(|name| statistics.remove(name)?.as_u64());
        let peak_memory =
            peak.max(sampled.peak_memory.filter(|sampled| *sampled > PROGRAM_WORKER_BYTES));
        match self.worker.blueprint.memory_limit.filter(|limit| peak_memory > Some(*limit)) {
            Some(limit) => Err(crate::worker::over_memory_limit(limit, Phase::Execute).into()),
            None => {
                let waited = sampled.waited.max(waited.map(Duration::from_nanos));
                Ok(Used { cpu_time: cpu_time.map(Duration::from_nanos), waited, peak_memory })
            }
        }
    }

    /// Whether the process can serve another attempt.
    pub fn reset(&mut self) -> Halted<bool> {
        match self.worker.call(Phase::Reset, &ResetRequest {}) {
            Ok(_) => Ok(true),
            Err(Halt::Fault(fault))
                if fault.code.as_deref() == Some(FailureCode::UnsupportedOperation.as_str()) =>
            {
                Ok(false)
            }
            Err(halt) => Err(halt),
        }
    }

    fn preparation(&self, control: Option<&Object>, calls: Option<u64>) -> PrepareRequest {
        let (context, hidden) = (&self.series.context, &self.problem.declared.hidden);
        PrepareRequest {
            dataset_dir: self.views.public.clone(),
            problem_contract_id: self.problem.contract.clone(),
            problem_parameters: context.problem_parameters.clone(),
            implementation_parameters: self.series.implementation_parameters.clone(),
            implementation_seed: context.seed,
            context: self.worker.offers(Capability::Context).then(|| RequestContext {
                seed_index: context.seed_index.into(),
                dataset_manifest: Some(self.views.manifest.clone()),
                hidden: (!hidden.is_empty()).then(|| hidden.clone()),
                control: control.cloned(),
                calls,
                ..Default::default()
            }),
        }
    }
}
