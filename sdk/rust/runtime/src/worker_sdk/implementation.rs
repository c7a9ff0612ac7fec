//! The role of a contestant.

use std::io::{Read, Write};
use std::path::Path;
use std::time::Instant;

use metewand_protocol::json::{self, MAX_SAFE_INTEGER};
use metewand_protocol::{
    Applicability, Capability, CheckApplicabilityRequest, CheckApplicabilityResponse,
    EmptyResponse, ExecuteRequest, ExecuteResponse, FailureCode, ManifestRef, PrepareRequest,
    ResetRequest, Role,
};
use serde::Serialize;
use serde_json::Value;

use super::server::{Call, Served, serve};
use super::{ServeError, WorkerError, WorkerResult, descriptors, files};

/// A contestant that solves in one call.
pub trait Implementation {
    /// What solving gives. By default it is serialized as the result, so it must then be an
    /// object. A NaN in it is an error; beware that `json!` makes one null before it gets here.
    type Output: Serialize;

    /// Establishes clean state for one execution.
    fn prepare(&mut self, request: &PrepareRequest) -> WorkerResult<()>;

    /// Solves. `implementation_time_ns` covers this call alone.
    fn execute(&mut self) -> WorkerResult<Self::Output>;

    /// A JSON object of diagnostic figures. By default it is empty.
    fn statistics(&mut self, _output: &Self::Output) -> WorkerResult<Value> {
        Ok(Value::Object(json::Object::new()))
    }

    /// Converts the output to the result's data, a JSON object.
    fn result(&mut self, output: Self::Output) -> WorkerResult<Value> {
        Ok(json::to_value(&output)?)
    }

    /// Writes the result into `directory`, and returns the relative path of its manifest.
    fn write_result(&mut self, output: Self::Output, directory: &Path) -> WorkerResult<String> {
        files::write_result(directory, self.result(output)?)
    }

    /// Forgets the last attempt. Override it to let the host reuse the process.
    fn reset(&mut self) -> WorkerResult<()> {
        Err(WorkerError::new(
            FailureCode::UnsupportedOperation,
            "this implementation cannot be reset",
        ))
    }

    /// Releases resources before the process exits.
    fn shutdown(&mut self) -> WorkerResult<()> {
        Ok(())
    }

    /// Return `Some(self)` to be asked about each configuration before it is prepared.
    fn applicability(&mut self) -> Option<&mut dyn CheckApplicability> {
        None
    }
}

/// For an implementation that cannot handle every configuration.
pub trait CheckApplicability {
    /// Why the configuration does not apply, or None if it does.
    fn check_applicability(
        &mut self,
        request: &CheckApplicabilityRequest,
    ) -> WorkerResult<Option<String>>;
}

/// Serves `implementation` on the inherited pipes until `shutdown`.
pub fn serve_implementation(
    implementation: &mut (impl Implementation + ?Sized),
) -> Result<(), ServeError> {
    let (requests, responses) = descriptors::inherited()?;
    serve_implementation_on(implementation, requests, responses)
}

/// [`serve_implementation`] on the given streams, which may be borrowed.
pub fn serve_implementation_on(
    implementation: &mut (impl Implementation + ?Sized),
    requests: impl Read,
    responses: impl Write,
) -> Result<(), ServeError> {
    serve(&mut Lifecycle { implementation, is_prepared: false }, requests, responses)
}

struct Lifecycle<'a, I: ?Sized> {
    implementation: &'a mut I,
    is_prepared: bool,
}

impl<I: Implementation + ?Sized> Served for Lifecycle<'_, I> {
    const ROLE: Role = Role::Implementation;

    fn capabilities(&mut self) -> Vec<Capability> {
        [Capability::OneShot]
            .into_iter()
            .chain(self.implementation.applicability().map(|_| Capability::Applicability))
            .collect()
    }

    fn dispatch(&mut self, call: Call) -> WorkerResult<()> {
        match call.method {
            "prepare" => call.answer(|request| self.prepare(&request)),
            "execute" => call.answer(|request| self.execute(&request)),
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

impl<I: Implementation + ?Sized> Lifecycle<'_, I> {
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

    fn execute(&mut self, request: &ExecuteRequest) -> WorkerResult<ExecuteResponse> {
        if request.observation_control.is_some() {
            return Err(WorkerError::new(
                FailureCode::InvalidRequest,
                "this worker takes no `observation_control`",
            ));
        }
        if !std::mem::take(&mut self.is_prepared) {
            return Err(WorkerError::new(
                FailureCode::InvalidRequest,
                "nothing is prepared; send `prepare` first",
            ));
        }
        let start = Instant::now();
        let output = self.implementation.execute()?;
        let elapsed = start.elapsed();
        let Value::Object(statistics) = self.implementation.statistics(&output)? else {
            return Err(files::not_an_object("statistics"));
        };
        let directory = Path::new(&request.result_dir);
        let manifest = self.implementation.write_result(output, directory)?;
        files::regular_file(directory, &manifest)?;
        Ok(ExecuteResponse {
            result: ManifestRef { manifest },
            statistics,
            implementation_time_ns: own_time(elapsed),
            observation_control: None,
        })
    }
}

fn own_time(elapsed: std::time::Duration) -> Option<u64> {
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
