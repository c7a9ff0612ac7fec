//! The fields of each success that follows the handshake.

use crate::declare::{record, words};
use crate::json::Object;

words! {
    /// An evaluator's judgement of a result.
    pub enum EvaluationVerdict {
        /// The result is not an answer to the problem.
        Invalid = "invalid",
        /// The result is valid and meets the problem's target.
        Reached = "reached",
        /// The result is valid and falls short of the target.
        NotReached = "not_reached",
        /// The result is valid, and the problem sets no target.
        NotRequired = "not_required",
    }

    /// Whether an implementation can handle a configuration.
    pub enum Applicability {
        Applicable = "applicable",
        NotApplicable = "not_applicable",
    }
}

record! {
    /// The answer to `prepare`, `reset` and `shutdown`.
    pub struct EmptyResponse {}

    /// Points at the envelope that a worker wrote.
    pub struct ManifestRef {
        /// Relative to the assigned directory, and unchecked: parse it as a
        /// [`RelativePath`](crate::RelativePath) before opening it.
        manifest: String,
    }

    /// The answer to `materialize`.
    pub struct MaterializeResponse {
        dataset: ManifestRef,
    }

    /// The answer to `check_applicability`.
    pub struct CheckApplicabilityResponse {
        outcome: Applicability,
        /// A short name for the reason, of the worker's choosing.
        code: String,
        reason: String,
    }
    optional {
        details: Object,
    }

    /// The answer to `execute`.
    pub struct ExecuteResponse {
        result: ManifestRef,
        statistics: Object,
        /// The worker's own figure, for diagnosis only.
        implementation_time_ns: Option<u64>,
    }
    optional {
        /// Repeats the request's.
        observation_control: Object,
    }

    /// The answer to `advance`.
    pub struct AdvanceResponse {
        steps_done: u64,
        finished: bool,
        /// The worker's own figure. It is for diagnosis only, unless the worker offers `batch`.
        implementation_time_ns: Option<u64>,
    }
    optional {
        /// How many calls that figure covers, if more than one.
        calls: u64,
    }

    /// The answer to `snapshot`.
    pub struct SnapshotResponse {
        result: ManifestRef,
        statistics: Object,
    }

    /// The answer to `evaluate`.
    pub struct EvaluateResponse {
        verdict: EvaluationVerdict,
    }
    optional {
        /// Why the result is invalid. Only from a worker that offers `reasons`.
        reason: String,
        /// By JSON pointer, the metrics that JSON cannot hold, spelt out. Only from a worker that
        /// offers `wide_metrics`.
        wide_metrics: Object,
    }

    /// The answer to `arguments`.
    #[derive(Default)]
    pub struct ArgumentsResponse {
        /// The function's arguments that have no default.
        required: Vec<String>,
    }
    optional {
        /// All that its set-up asks for, if it has one that names them.
        setup: Vec<String>,
        /// The arguments of its set-up that have no default.
        setup_required: Vec<String>,
        /// All the arguments of the function. Without them, it may use any parameter.
        named: Vec<String>,
        /// All those of its set-up.
        setup_named: Vec<String>,
        /// Whether the function or its set-up also takes those of its own parameters that it does not name.
        takes_more: bool,
    }

    /// The answer to `returns`. A list is absent where the source does not show it.
    #[derive(Default)]
    pub struct ReturnsResponse {}
    optional {
        function: Vec<String>,
        setup: Vec<String>,
    }
}
