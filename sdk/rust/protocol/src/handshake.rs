//! The `hello` exchange, which opens every conversation.

use crate::declare::{record, words};
use crate::{Request, WorkerId};

/// The version of the protocol that this crate speaks.
pub const PROTOCOL_VERSION: u64 = 1;

words! {
    /// The part that a worker plays.
    pub enum Role {
        DatasetMaterializer = "dataset_materializer",
        Implementation = "implementation",
        ProblemEvaluator = "problem_evaluator",
    }

    /// Something that a worker can offer in its handshake.
    pub enum Capability {
        /// `prepare` and `execute`. Every implementation offers it.
        OneShot = "one_shot",
        /// `evaluate` carries the problem's rules.
        ProblemSemantics = "problem_semantics",
        /// `check_applicability` comes before `prepare`.
        Applicability = "applicability",
        /// `execute` carries an `observation_control`.
        FreshSequence = "fresh_sequence",
        /// `advance` and `snapshot`.
        Stepping = "stepping",
        /// `materialize`, `setup`, `prepare` and `evaluate` carry a `context`.
        Context = "context",
        /// A request may fail with `not_applicable`.
        Skip = "skip",
        /// `setup` comes before `prepare`, unless the last one's work can be used again.
        Setup = "setup",
        /// `arguments` tells which names a function asks for.
        Arguments = "arguments",
        /// The answer to `evaluate` may have a `reason`.
        Reasons = "reasons",
        /// The answer to `evaluate` may have `wide_metrics`.
        WideMetrics = "wide_metrics",
        /// The worker times `advance` itself, and can make several calls in one.
        Batch = "batch",
        /// `trim` has the worker return its free memory to the system.
        Trim = "trim",
        /// A request's `context` may have `exact`.
        ExactNumbers = "exact_numbers",
        /// `returns` tells which fields a function gives.
        Returns = "returns",
    }
}

record! {
    /// The library with which a worker was written.
    pub struct Sdk {
        name: String,
        version: String,
    }

    /// Tells a new worker who it is.
    pub struct HelloRequest {
        /// The versions that the host speaks.
        protocols: Vec<u64>,
        role: Role,
        worker_id: WorkerId,
    }

    /// What a worker says of itself.
    pub struct HelloResponse {
        protocol: u64,
        worker_id: WorkerId,
        sdk: Option<Sdk>,
        /// Strings, because a worker may offer what this host does not know.
        capabilities: Vec<String>,
    }
}

impl Request for HelloRequest {
    const METHOD: &'static str = "hello";
    type Response = HelloResponse;
}

impl HelloResponse {
    pub fn offers(&self, capability: Capability) -> bool {
        self.capabilities.iter().any(|name| name == capability.as_str())
    }
}
