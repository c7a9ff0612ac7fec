//! The order of an implementation's requests, and the state between them.

use std::path::Path;
use std::time::Instant;

use metewand_protocol::json::MAX_SAFE_INTEGER;
use metewand_protocol::{
    Applicability, Capability, CheckApplicabilityResponse, EmptyResponse, ExecuteRequest,
    ExecuteResponse, FailureCode, ManifestRef, PrepareRequest, ResetRequest, Role,
    SnapshotResponse,
};
use serde_json::Value;

use super::server::{Call, Served};
use super::{Implementation, WorkerError, WorkerResult, files};

pub struct Lifecycle<'a, I: ?Sized> {
    pub implementation: &'a mut I,
    is_prepared: bool,
}

impl<I: Implementation + ?Sized> Served for Lifecycle<'_, I> {
    const ROLE: Role = Role::Implementation;

    fn capabilities(&mut self) -> Vec<Capability> {
        [Capability::OneShot]
            .into_iter()
            .chain(self.implementation.applicability().map(|_| Capability::Applicability))
            .chain(self.implementation.fresh_sequence().map(|_| Capability::FreshSequence))
            .collect()
    }

    fn dispatch(&mut self, call: Call) -> WorkerResult<()> {
        match call.method {
            "prepare" => call.answer(|request| self.prepare(&request)),
            "execute" => call.answer(|request| self.execute(request)),
            "reset" => call.answer(|ResetRequest {}| {
                self.is_prepared = false;
                self.implementation.reset().map(|()| EmptyResponse {})
            }),
            "check_applicability" => match self.implementation.applicability() {
                Some(hook) => {
                    call.answer(|request| hook.check_applicability(&request).map(applicability))
                }
                None => call.unsupported(),
            },
            _ => call.unsupported(),
        }
    }

    fn shutdown(&mut self) -> WorkerResult<()> {
        self.implementation.shutdown()
    }
}

impl<'a, I: Implementation + ?Sized> Lifecycle<'a, I> {
    pub fn new(implementation: &'a mut I) -> Self {
        Self { implementation, is_prepared: false }
    }

    /// Does `work` on what is prepared. After a failure or a panic in it, nothing is.
    pub fn while_prepared<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> WorkerResult<T>,
    ) -> WorkerResult<T> {
        self.take_preparation()?;
        work(self).inspect(|_| self.is_prepared = true)
    }

    pub fn write(&mut self, output: I::Output, directory: &str) -> WorkerResult<SnapshotResponse> {
        let Value::Object(statistics) = self.implementation.statistics(&output)? else {
            return Err(files::not_an_object("statistics"));
        };
        let directory = Path::new(directory);
        let manifest = self.implementation.write_result(output, directory)?;
        files::regular_file(directory, &manifest)?;
        Ok(SnapshotResponse { result: ManifestRef { manifest }, statistics })
    }

    fn take_preparation(&mut self) -> WorkerResult<()> {
        std::mem::take(&mut self.is_prepared).then_some(()).ok_or_else(|| {
            WorkerError::new(
                FailureCode::InvalidRequest,
                "nothing is prepared; send `prepare` first",
            )
        })
    }

    fn prepare(&mut self, request: &PrepareRequest) -> WorkerResult<EmptyResponse> {
        if request.context.is_some() {
            return Err(WorkerError::new(
                FailureCode::InvalidRequest,
                "this worker takes no `context`",
            ));
        }
        self.is_prepared = false;
        self.implementation.prepare(request)?;
        self.is_prepared = true;
        Ok(EmptyResponse {})
    }

    fn execute(&mut self, request: ExecuteRequest) -> WorkerResult<ExecuteResponse> {
        let ExecuteRequest { result_dir, observation_control } = request;
        if observation_control.is_some() && self.implementation.fresh_sequence().is_none() {
            return Err(WorkerError::new(
                FailureCode::InvalidRequest,
                "this worker takes no `observation_control`",
            ));
        }
        self.take_preparation()?;
        let start = Instant::now();
        let output = match self.implementation.fresh_sequence().zip(observation_control.as_ref()) {
            Some((hook, control)) => hook.execute_with(control),
            None => self.implementation.execute(),
        }?;
        let implementation_time_ns = own_time(start.elapsed());
        let SnapshotResponse { result, statistics } = self.write(output, &result_dir)?;
        Ok(ExecuteResponse { result, statistics, implementation_time_ns, observation_control })
    }
}

pub fn cannot_reset() -> WorkerError {
    WorkerError::new(FailureCode::UnsupportedOperation, "this implementation cannot be reset")
}

pub fn own_time(elapsed: std::time::Duration) -> Option<u64> {
    u64::try_from(elapsed.as_nanos()).ok().filter(|nanoseconds| *nanoseconds <= MAX_SAFE_INTEGER)
}

fn applicability(reason: Option<String>) -> CheckApplicabilityResponse {
    let outcome =
        if reason.is_some() { Applicability::NotApplicable } else { Applicability::Applicable };
    CheckApplicabilityResponse {
        outcome,
        code: outcome.to_string(),
        reason: reason.unwrap_or_else(|| "it applies".to_owned()),
        details: None,
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_duration_beyond_the_safe_integers_is_null() {
        assert_eq!(own_time(Duration::from_nanos(MAX_SAFE_INTEGER)), Some(MAX_SAFE_INTEGER));
        assert_eq!(own_time(Duration::from_nanos(MAX_SAFE_INTEGER + 1)), None);
        assert_eq!(own_time(Duration::MAX), None);
    }
}
