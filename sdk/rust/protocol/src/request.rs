//! The requests that follow the handshake.

use std::path::Path;

use crate::declare::record;
use crate::json::{self, Object};
use crate::{
    AdvanceResponse, ArgumentsResponse, CheckApplicabilityResponse, EmptyResponse,
    EvaluateResponse, ExecuteResponse, MaterializeResponse, ProblemContractId, Request,
    ReturnsResponse, ShapeError, SnapshotResponse,
};

record! {
    /// Asks a materializer to write a dataset into `output_dir`.
    pub struct MaterializeRequest {
        source_dir: String where absolute,
        dataset_parameters: Object,
        dataset_seed: u64,
        output_dir: String where absolute,
    }
    optional {
        /// Only for a worker that offers `context`.
        context: RequestContext,
    }

    /// Asks an implementation whether it can handle a configuration.
    pub struct CheckApplicabilityRequest {
        dataset_dir: String where absolute,
        /// The manifest's path, relative to `dataset_dir`.
        dataset_manifest: String,
        problem_contract_id: ProblemContractId,
        problem_parameters: Object,
        implementation_parameters: Object,
    }

    /// Asks an implementation to get ready for one execution.
    pub struct PrepareRequest {
        dataset_dir: String where absolute,
        problem_contract_id: ProblemContractId,
        problem_parameters: Object,
        implementation_parameters: Object,
        implementation_seed: u64,
    }
    optional {
        /// Only for a worker that offers `context`.
        context: RequestContext,
    }

    /// Asks a function which names it needs.
    pub struct ArgumentsRequest {}

    /// Asks a function which fields it gives, as far as its source shows.
    pub struct ReturnsRequest {}

    /// Asks an implementation to return its free memory to the system.
    pub struct TrimRequest {}

    /// What a function may ask for beyond the fields of version 1.
    #[derive(Default)]
    pub struct RequestContext {
        seed_index: u64,
    }
    optional {
        /// For an evaluator, the implementation's seed.
        seed: u64,
        /// Relative to `dataset_dir`, or to a `source_dir` that is itself a dataset.
        dataset_manifest: String,
        /// Relative to `result_dir`.
        result_manifest: String,
        /// The fields that the problem hides from implementations.
        hidden: Vec<String>,
        /// This point's values from the implementation's `curve`.
        control: Object,
        /// The most calls that the next `advance` may make. Only for a worker that offers `batch`.
        calls: u64,
        /// By name, the JSON text of each field whose numbers the canonical form alters. Only for a
        /// worker that offers `exact_numbers`.
        exact: Object,
    }

    /// Asks a prepared implementation to solve, and to write into `result_dir`.
    pub struct ExecuteRequest {
        result_dir: String where absolute,
    }
    optional {
        /// Only for a worker that offers `fresh_sequence`.
        observation_control: Object,
    }

    /// Asks a prepared implementation to take up to `steps` further steps.
    pub struct AdvanceRequest {
        steps: u64,
    }

    /// Asks a stepping implementation to write its current result into `result_dir`.
    pub struct SnapshotRequest {
        result_dir: String where absolute,
    }

    /// Asks an implementation to forget its attempt, so that its process can be reused.
    pub struct ResetRequest {}

    /// Asks an evaluator to judge a result and write its metrics to `metrics_path`.
    pub struct EvaluateRequest {
        dataset_dir: String where absolute,
        problem_contract_id: ProblemContractId,
        problem_parameters: Object,
        result_dir: String where absolute,
        metrics_path: String where absolute,
    }
    optional {
        /// Only for a worker that offers `problem_semantics`.
        problem_semantics: Object,
        /// Only for a worker that offers `context`.
        context: RequestContext,
    }

    /// Asks a worker to answer and then exit with status 0.
    pub struct ShutdownRequest {}
}

/// Asks an implementation for the part of its preparation that can outlast `reset`.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct SetupRequest(pub PrepareRequest);

impl crate::Decode for SetupRequest {
    fn decode(value: serde_json::Value) -> Result<Self, ShapeError> {
        PrepareRequest::decode(value).map(Self)
    }
}

fn absolute(path: &str) -> Result<(), ShapeError> {
    if !Path::new(path).is_absolute() {
        return Err(ShapeError::unexpected("an absolute path", &path.into()));
    }
    Ok(())
}

macro_rules! methods {
    ($($method:literal: $request:ident -> $response:ident,)*) => {$(
        impl Request for $request {
            const METHOD: &'static str = $method;
            type Response = $response;
        }
    )*};
}

methods! {
    "materialize": MaterializeRequest -> MaterializeResponse,
    "check_applicability": CheckApplicabilityRequest -> CheckApplicabilityResponse,
    "prepare": PrepareRequest -> EmptyResponse,
    "setup": SetupRequest -> EmptyResponse,
    "arguments": ArgumentsRequest -> ArgumentsResponse,
    "returns": ReturnsRequest -> ReturnsResponse,
    "advance": AdvanceRequest -> AdvanceResponse,
    "snapshot": SnapshotRequest -> SnapshotResponse,
    "reset": ResetRequest -> EmptyResponse,
    "trim": TrimRequest -> EmptyResponse,
    "evaluate": EvaluateRequest -> EvaluateResponse,
    "shutdown": ShutdownRequest -> EmptyResponse,
}

impl Request for ExecuteRequest {
    const METHOD: &'static str = "execute";
    type Response = ExecuteResponse;

    fn control_is_echoed_by(&self, response: &ExecuteResponse) -> bool {
        let (sent, echoed) = (&self.observation_control, &response.observation_control);
        // A control that holds 1.0 comes back holding 1.
        sent == echoed || json::canonical(sent) == json::canonical(echoed)
    }
}

macro_rules! accessors {
    ($($field:ident: &$type:ty),*) => {$(
        pub fn $field(&self) -> &$type {
            &self.$field
        }
    )*};
}

impl MaterializeRequest {
    accessors!(source_dir: &str, dataset_parameters: &Object, output_dir: &str);

    pub fn dataset_seed(&self) -> u64 {
        self.dataset_seed
    }
}

impl CheckApplicabilityRequest {
    accessors!(dataset_dir: &str, dataset_manifest: &str, problem_contract_id: &ProblemContractId);
    accessors!(problem_parameters: &Object, implementation_parameters: &Object);
}

impl PrepareRequest {
    accessors!(dataset_dir: &str, problem_contract_id: &ProblemContractId);
    accessors!(problem_parameters: &Object, implementation_parameters: &Object);

    pub fn implementation_seed(&self) -> u64 {
        self.implementation_seed
    }
}

impl EvaluateRequest {
    accessors!(dataset_dir: &str, problem_contract_id: &ProblemContractId);
    accessors!(problem_parameters: &Object, result_dir: &str, metrics_path: &str);

    pub fn problem_semantics(&self) -> Option<&Object> {
        self.problem_semantics.as_ref()
    }
}
