//! A result and what the evaluator made of it. A curve has many.

use metewand_protocol::{Digest, EvaluationVerdict, json::Object};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Cost, Failure, Nanos, Outcome};
use crate::manifest::Ranking;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Point {
    /// On a curve, the steps taken so far or the values from `curve`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control: Option<Value>,
    pub time: Nanos,
    pub implementation_time: Option<Nanos>,
    pub cpu_time: Option<Nanos>,
    /// How long the implementation stood ready without a core, which tells of a busy machine.
    pub waited: Option<Nanos>,
    /// Beside a first call: the median of the further calls that followed in the same process.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub later: Option<Cost>,
    pub peak_memory: Option<u64>,
    pub verdict: EvaluationVerdict,
    /// Why it is invalid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// With NaN and the infinities as [`super::from_float`] spells them.
    pub metrics: Object,
    pub statistics: Object,
    pub result: StoredResult,
}

/// The payload that holds a result's envelope, which in turn names the payloads of its files.
#[derive(Clone, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub struct StoredResult {
    pub manifest: String,
    pub sha256: Digest,
}

/// Why a curve ended.
#[derive(
    Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum StopReason {
    Target,
    Converged,
    Diverged,
    Finished,
    TimeBudget,
    StepBudget,
    Timeout,
    Failed,
}

impl StopReason {
    pub fn cut_short(outcome: &Outcome) -> Self {
        if outcome.fault().is_some_and(|fault| fault.failure() == Failure::Timeout) {
            Self::Timeout
        } else {
            Self::Failed
        }
    }
}

impl Point {
    pub fn cost(&self) -> Cost {
        Cost { time: self.time, cpu_time: self.cpu_time, waited: self.waited }
    }

    pub fn quality<'a>(&'a self, ranking: Option<&'a Ranking>) -> Quality<'a> {
        Quality { verdict: self.verdict, metrics: &self.metrics, ranking }
    }
}

/// How good a result is, by the standards of its problem.
#[derive(Clone, Copy)]
pub struct Quality<'a> {
    pub verdict: EvaluationVerdict,
    pub metrics: &'a Object,
    pub ranking: Option<&'a Ranking>,
}

impl Quality<'_> {
    /// The value of the metric that ranks it.
    pub fn metric(self) -> Option<f64> {
        as_float(self.metrics.get(&self.ranking?.metric)?)
    }

    pub fn has_diverged(self) -> bool {
        self.metric().is_some_and(Ranking::is_divergent)
    }

    /// Whether it solves the problem, by the evaluator's word and by the target, where there is
    /// either. None if the problem asks only for a valid result, and this is one.
    pub fn has_reached(self) -> Option<bool> {
        let by_target =
            self.ranking.zip(self.metric()).and_then(|(ranking, value)| ranking.reaches(value));
        match self.verdict {
            _ if self.has_diverged() => Some(false),
            EvaluationVerdict::Invalid | EvaluationVerdict::NotReached => Some(false),
            EvaluationVerdict::Reached => by_target.or(Some(true)),
            EvaluationVerdict::NotRequired => by_target,
        }
    }

    /// Whether a curve that ends in `last` had already come to rest here.
    pub fn has_settled_on(self, last: Self) -> bool {
        const TOLERANCE: f64 = 1e-10;
        self.verdict != EvaluationVerdict::Invalid
            && match self.metric().zip(last.metric()) {
                Some((one, other)) => (one - other).abs() <= TOLERANCE * other.abs(),
                None => self.metrics == last.metrics,
            }
    }
}

pub fn as_float(value: &Value) -> Option<f64> {
    match value.as_str() {
        Some(text @ ("NaN" | "Infinity" | "-Infinity")) => text.parse().ok(),
        _ => value.as_f64(),
    }
}
