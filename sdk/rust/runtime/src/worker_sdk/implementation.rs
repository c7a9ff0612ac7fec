//! The role of a contestant.

use std::io::{Read, Write};
use std::path::Path;

use metewand_protocol::json::{self, Object};
use metewand_protocol::{CheckApplicabilityRequest, PrepareRequest};
use serde::Serialize;
use serde_json::Value;

use super::lifecycle::{Lifecycle, cannot_reset};
use super::server::serve;
use super::{ServeError, WorkerResult, descriptors, files};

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
        Ok(Value::Object(Object::new()))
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
        Err(cannot_reset())
    }

    /// Releases resources before the process exits.
    fn shutdown(&mut self) -> WorkerResult<()> {
        Ok(())
    }

    /// Return `Some(self)` to be asked about each configuration before it is prepared.
    fn applicability(&mut self) -> Option<&mut dyn CheckApplicability> {
        None
    }

    /// Return `Some(self)` to take a `curve` from the manifest.
    fn fresh_sequence(&mut self) -> Option<&mut dyn FreshSequence<Self::Output>> {
        None
    }
}

/// For an implementation that starts over for each point of a curve.
pub trait FreshSequence<Output> {
    /// Takes the place of `execute`, with one point's values from `curve`.
    fn execute_with(&mut self, observation_control: &Object) -> WorkerResult<Output>;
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
    serve(&mut Lifecycle::new(implementation), requests, responses)
}
