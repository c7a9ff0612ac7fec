//! Why an attempt failed.

use metewand_protocol::{Role, json::Object};
use serde::{Deserialize, Serialize};

/// A reason is one line for a person; the whole story is in the logs.
const LONGEST_REASON: usize = 400;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Fault {
    /// Whose fault it is. None if no worker's.
    pub role: Option<Role>,
    pub kind: Failure,
    pub phase: Phase,
    pub reason: String,
    /// The typed protocol error, or the code of the worker's own failure.
    pub code: Option<String>,
    /// The cause in full, where `reason` had to be cut.
    pub message: Option<String>,
    pub advice: Option<String>,
    pub details: Option<Object>,
}

#[derive(
    Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Failure {
    LaunchFailed,
    ProtocolError,
    WorkerError,
    Crash,
    Timeout,
    MemoryLimit,
    InvalidOutput,
    DatasetMutation,
    DatasetFailed,
    EvaluatorFailed,
    PluginError,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Phase {
    Download,
    Environment,
    Build,
    Launch,
    Hello,
    Materialize,
    CheckApplicability,
    Setup,
    Prepare,
    Execute,
    Snapshot,
    Verify,
    Evaluate,
    Reset,
    Shutdown,
}

impl Fault {
    /// A fault of the worker in `role`, whose `deed` completes the sentence "the evaluator …".
    pub fn of(role: Role, kind: Failure, phase: Phase, deed: impl std::fmt::Display) -> Self {
        Self { role: Some(role), ..Self::new(kind, phase, format!("the {} {deed}", noun(role))) }
    }

    pub fn new(kind: Failure, phase: Phase, cause: String) -> Self {
        let reason = one_line(&cause);
        let message = (reason != cause).then_some(cause);
        Self { role: None, kind, phase, reason, code: None, message, advice: None, details: None }
    }

    /// The `failure` of an exported row. Only an implementation answers for its faults by kind,
    /// so that no other worker's crash or timeout is read as the contestant's.
    pub fn failure(&self) -> Failure {
        match (self.role, self.kind) {
            (_, Failure::DatasetMutation) | (None | Some(Role::Implementation), _) => self.kind,
            (Some(Role::DatasetMaterializer), _) => Failure::DatasetFailed,
            (Some(Role::ProblemEvaluator), _) => Failure::EvaluatorFailed,
        }
    }

    /// Whether the implementation went over its `timeout` or its `memory`.
    pub fn is_over_limit(&self) -> bool {
        matches!(self.failure(), Failure::Timeout | Failure::MemoryLimit)
            && self.phase != Phase::Hello
    }

    pub fn advice(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    pub fn code(self, code: impl ToString) -> Self {
        Self { code: Some(code.to_string()), ..self }
    }
}

pub fn one_line(text: &str) -> String {
    let line = text.trim().lines().next().unwrap_or_default();
    let mut cut: String = line.chars().take(LONGEST_REASON).collect();
    if cut.len() < text.trim().len() {
        cut.push('…');
    }
    cut
}

/// What people call the worker in a role.
pub fn noun(role: Role) -> &'static str {
    match role {
        Role::DatasetMaterializer => "materializer",
        Role::Implementation => "implementation",
        Role::ProblemEvaluator => "evaluator",
    }
}
