//! The requests that an attempt makes of its implementation.

use std::time::Duration;

use anyhow::Context as _;
use metewand_protocol::json::Object;
use metewand_protocol::*;

use super::cast::ProblemPart;
use super::copies::Views;
use super::pool::text;
use crate::record::{Failure, Fault, Nanos, Phase, Series, one_line};
use crate::system::empty_folder;
use crate::worker::{Halt, Halted, Worker};

pub struct Solver<'t, 'a> {
    pub worker: &'t mut Worker<'a>,
    pub series: &'t Series,
    pub problem: &'t ProblemPart<'a>,
    pub views: &'t Views,
}

/// How far one timed request took the implementation.
pub struct Stride {
    pub steps: u64,
    pub finished: bool,
    pub time: Duration,
    pub own_time: Option<Nanos>,
    /// `execute` is the stride that finishes, and whose writing is on the clock.
    written: Option<Written>,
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
        if let Some((_, time)) = self.worker.setup.filter(|(held, _)| Some(*held) == key) {
            return Ok(time);
        }
        let request = SetupRequest(self.preparation(None));
        let time = self.worker.call(Phase::Setup, &request)?.time;
        self.worker.setup = key.map(|key| (key, time));
        Ok(time)
    }

    /// `spent` of the limit on preparation has gone on the set-up.
    pub fn prepare(&mut self, control: Option<&Object>, spent: Duration) -> Halted<Duration> {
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
        let request = self.preparation(control);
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
            let answer =
                self.worker.call_after(spent, Phase::Execute, &AdvanceRequest { steps })?;
            let AdvanceResponse { steps_done, finished, implementation_time_ns } = answer.response;
            if steps_done > steps || (steps_done == 0 && !finished) {
                let fault = Fault::of(
                    Role::Implementation,
                    Failure::ProtocolError,
                    Phase::Execute,
                    format!("took {steps_done} steps when asked for {steps}"),
                );
                return Err(fault.advice("`advance` takes at most `steps` steps, and at least one unless it has finished.").into());
            }
            return Ok(Stride {
                steps: steps_done,
                finished,
                time: answer.time,
                own_time: implementation_time_ns.map(Nanos),
                written: None,
            });
        }
        let request = ExecuteRequest {
            result_dir: self.result_dir()?,
            observation_control: control.cloned(),
        };
        let answer = self.worker.call(Phase::Execute, &request)?;
        let ExecuteResponse { result, statistics, implementation_time_ns, .. } = answer.response;
        let written = Some(Written { manifest: result.manifest, statistics });
        Ok(Stride {
            steps: 1,
            finished: true,
            time: answer.time,
            own_time: implementation_time_ns.map(Nanos),
            written,
        })
    }

    /// The result as it stands after `stride`.
    pub fn write(&mut self, stride: Stride) -> Halted<Written> {
        if let Some(written) = stride.written {
            return Ok(written);
        }
        let request = SnapshotRequest { result_dir: self.result_dir()? };
        let SnapshotResponse { result, statistics } =
            self.worker.call(Phase::Snapshot, &request)?.response;
        Ok(Written { manifest: result.manifest, statistics })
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

    fn preparation(&self, control: Option<&Object>) -> PrepareRequest {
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
                ..Default::default()
            }),
        }
    }

    fn result_dir(&self) -> anyhow::Result<String> {
        let dir = &self.worker.output;
        empty_folder(dir).with_context(|| format!("cannot empty {}", dir.display()))?;
        Ok(text(dir))
    }
}
