//! A series: the repetitions of one configuration at one seed.

use std::fmt;
use std::sync::Arc;

use metewand_protocol::{Digest, ProblemContractId, json::Object};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Nanos;
use crate::manifest::values::Spelled;
use crate::manifest::{Ranking, Settings, Timing};

#[derive(Clone, Debug)]
pub struct Series {
    /// Its row in the store.
    pub id: i64,
    pub context: Arc<Context>,
    pub implementation_parameters: Object,
}

/// All that a series' results depend on, apart from the implementation's parameters.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Context {
    pub dataset: String,
    pub dataset_parameters: Object,
    /// None if the dataset could not be made.
    pub dataset_digest: Option<Digest>,
    /// Of the dataset with what the problem derives from it.
    pub posed_digest: Option<Digest>,
    pub problem: String,
    pub problem_parameters: Object,
    pub problem_contract_id: ProblemContractId,
    pub ranking: Option<Ranking>,
    pub implementation: String,
    /// The identities of two [`super::Definition`]s.
    pub implementation_definition: Digest,
    pub evaluator_definition: Digest,
    pub seed: u64,
    pub seed_index: u32,
    pub timing: Timing,
    pub threads: usize,
    pub jobs: usize,
    pub warmup: u32,
    pub reuse_workers: bool,
    pub reuse_setup: bool,
    pub curve: Vec<Object>,
    pub budget: Budget,
    /// The kind of machine, or the part of a cluster, that the work was meant for.
    pub place: String,
}

/// Where a curve ends, if nothing ends it sooner.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Budget {
    pub time: Nanos,
    pub steps: u64,
    /// Whether the user set it. Such a curve goes on however flat it is.
    #[serde(default)]
    pub is_chosen: bool,
}

/// The limits under which an attempt ran.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Limits {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Nanos>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<u64>,
}

impl From<Settings> for Limits {
    fn from(settings: Settings) -> Self {
        Self { timeout: settings.timeout.map(Into::into), memory: settings.memory }
    }
}

impl Limits {
    /// Whether something that kept within `other` might not keep within these.
    pub fn are_tighter_than(&self, other: &Self) -> bool {
        let bounds = |limits: &Self| {
            [limits.timeout.map(|timeout| timeout.0), limits.memory]
                .map(|limit| limit.unwrap_or(u64::MAX))
        };
        bounds(self).iter().zip(bounds(other)).any(|(ours, theirs)| *ours < theirs)
    }
}

impl Context {
    /// Equal for contexts that users know by the same names, whatever else has changed.
    pub fn label(&self) -> Digest {
        super::identity(&(
            &self.dataset,
            &self.dataset_parameters,
            &self.problem,
            &self.problem_parameters,
            &self.implementation,
            self.seed_index,
        ))
    }
}

impl Series {
    pub fn dataset(&self) -> Label<'_> {
        Label(&self.context.dataset, &self.context.dataset_parameters)
    }

    pub fn problem(&self) -> Label<'_> {
        Label(&self.context.problem, &self.context.problem_parameters)
    }

    pub fn implementation(&self) -> Label<'_> {
        Label(&self.context.implementation, &self.implementation_parameters)
    }
}

impl fmt::Display for Series {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {} / {}", self.implementation(), self.dataset(), self.problem())
    }
}

/// A name with its parameters, for people: `descent[step=0.1]`.
#[derive(Clone, Copy, Debug)]
pub struct Label<'a>(pub &'a str, pub &'a Object);

impl fmt::Display for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)?;
        for (position, (name, value)) in self.1.iter().enumerate() {
            write!(f, "{}{}", if position == 0 { "[" } else { ", " }, Parameter(name, value))?;
        }
        if self.1.is_empty() { Ok(()) } else { f.write_str("]") }
    }
}

/// One parameter within a [`Label`]: `step=0.1`.
pub struct Parameter<'a>(pub &'a str, pub &'a Value);

impl fmt::Display for Parameter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.1 {
            // Quotes stay wherever the text could be read as another value.
            Value::String(text) if is_word(text) => write!(f, "{}={text}", self.0),
            value => write!(f, "{}={}", self.0, Spelled(value)),
        }
    }
}

fn is_word(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && text.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c))
        && !["true", "false", "null", "inf", "nan"].contains(&text)
}
