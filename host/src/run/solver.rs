//! The requests that an attempt makes of its implementation.

use std::time::Duration;

use metewand_plugin_api::UsageQuery;
use metewand_protocol::json::Object;
use metewand_protocol::*;

use super::cast::ProblemPart;
use super::copies::Views;
use super::stride::{Stride, Trust, Used, Written};
use crate::manifest::values::{exact, for_protocol};
use crate::record::{Failure, Fault, Nanos, Phase, Series, one_line};
use crate::worker::{Halt, Halted, Timed, Worker};

/// A peak below this may be that of a program's worker rather than the program.
const PROGRAM_WORKER_BYTES: u64 = 32 << 20;

pub struct Solver<'t, 'a> {
    pub worker: &'t mut Worker<'a>,
    pub series: &'t Series,
    pub problem: &'t ProblemPart<'a>,
    pub views: &'t Views,
}

/// The capability through which `worker` would get the values of a `curve`.
pub fn curve_capability(worker: &Worker) -> Capability {
    match worker.offers(Capability::Stepping) {
        true => Capability::Context,
        false => Capability::FreshSequence,
    }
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
        let takes_control = curve_capability(self.worker);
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
            let trust = match self.worker.offers(Capability::Batch) {
                _ if self.is_program() => Trust::Always,
                true => Trust::WithinBounds,
                false => Trust::Never,
            };
            let calls = calls.unwrap_or(1).clamp(1, self.worker.history.calls_allowed);
            let whole = Stride {
                steps: steps_done,
                finished,
                time: answer.time,
                own_time: implementation_time_ns.map(Nanos),
                used,
                calls: None,
                written: None,
            };
            let stride =
                whole.for_one_call(calls as u32, trust, self.series.context.threads as u32);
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
        let own = &self.series.implementation_parameters;
        let fields = [
            ("problem_parameters", &context.problem_parameters),
            ("implementation_parameters", own),
        ];
        let fields = fields.into_iter().chain(control.map(|control| ("control", control)));
        PrepareRequest {
            dataset_dir: self.views.public.clone(),
            problem_contract_id: self.problem.contract.clone(),
            problem_parameters: for_protocol(&context.problem_parameters),
            implementation_parameters: for_protocol(own),
            implementation_seed: context.seed,
            context: self.worker.offers(Capability::Context).then(|| RequestContext {
                seed_index: context.seed_index.into(),
                dataset_manifest: Some(self.views.manifest.clone()),
                hidden: (!hidden.is_empty()).then(|| hidden.clone()),
                control: control.map(for_protocol),
                calls,
                exact: self
                    .worker
                    .offers(Capability::ExactNumbers)
                    .then(|| exact(fields))
                    .flatten(),
                ..Default::default()
            }),
        }
    }
}
