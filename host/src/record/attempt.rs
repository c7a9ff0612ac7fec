//! One measured execution of a configuration, with its evaluation.

use std::time::Duration;

use metewand_protocol::{Digest, Role};
use serde::{Deserialize, Serialize};

use super::{Call, Fault, Point, StopReason};
use crate::manifest::KeepResults;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Attempt {
    pub outcome: Outcome,
    pub prepare_time: Option<Nanos>,
    /// Whether writing the result was on the clock. Unknown until the worker has answered `hello`.
    pub times_writing: Option<bool>,
    /// Those of a curve stand even if the attempt failed later.
    pub points: Vec<Point>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_reason: Option<StopReason>,
    /// The payload that holds a list of [`Log`]s, if any worker wrote one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub logs: Option<Digest>,
    /// The number of the implementation's process within its run, if one was started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub process: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<Call>,
    /// If the worker timed itself, the number of calls of which the attempt's time is the mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch_size: Option<u64>,
    /// Whether its later calls were short enough to be made in batches, on warm processor caches.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_batched: bool,
    /// Whether processes that a program started were still running long after it had exited.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub left_running: bool,
    /// What making it again would take, with the start of its process and its evaluation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub elapsed: Option<Nanos>,
    /// Which points' result files are in the store, unless those of all are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept_results: Option<KeepResults>,
}

impl Attempt {
    pub fn is_curve(&self) -> bool {
        self.points.first().is_some_and(|point| point.control.is_some())
    }

    /// The points whose result files are in the store.
    pub fn points_with_files(&self) -> &[Point] {
        let most = self.kept_results.unwrap_or(KeepResults::All).most_points();
        &self.points[self.points.len().saturating_sub(most as usize)..]
    }

    /// The time on its clock at its last point.
    pub fn solving_time(&self) -> Duration {
        Duration::from_nanos(self.points.last().map_or(0, |point| point.time.0))
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[default]
    Ok,
    Invalid(String),
    Failed(Box<Fault>),
    Skipped(String),
    NotApplicable(String),
}

#[derive(
    Clone,
    Copy,
    Debug,
    Deserialize,
    Eq,
    Ord,
    PartialEq,
    PartialOrd,
    Serialize,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Ok,
    Invalid,
    Failed,
    Skipped,
    NotApplicable,
}

impl Outcome {
    pub fn status(&self) -> Status {
        match self {
            Self::Ok => Status::Ok,
            Self::Invalid(_) => Status::Invalid,
            Self::Failed(_) => Status::Failed,
            Self::Skipped(_) => Status::Skipped,
            Self::NotApplicable(_) => Status::NotApplicable,
        }
    }

    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Ok => None,
            Self::Failed(fault) => Some(&fault.reason),
            Self::Invalid(reason) | Self::Skipped(reason) | Self::NotApplicable(reason) => {
                Some(reason)
            }
        }
    }

    pub fn fault(&self) -> Option<&Fault> {
        match self {
            Self::Failed(fault) => Some(fault),
            _ => None,
        }
    }

    /// Whether it would be the same again under the same limits.
    pub fn is_over_limit(&self) -> bool {
        matches!(self, Self::Skipped(_)) || self.fault().is_some_and(Fault::is_over_limit)
    }

    /// Whether a person should look into it.
    pub fn went_wrong(&self) -> bool {
        matches!(self, Self::Invalid(_) | Self::Failed(_))
    }
}

/// A length of time, stored and exported as whole nanoseconds.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Nanos(pub u64);

impl From<Duration> for Nanos {
    fn from(duration: Duration) -> Self {
        Self(duration.as_nanos().try_into().unwrap_or(u64::MAX))
    }
}

/// The bounded beginning and end of what a worker wrote to one stream during an attempt.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Log {
    pub role: Role,
    pub stream: Stream,
    pub head: String,
    pub dropped_bytes: u64,
    pub tail: String,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stream {
    Stdout,
    Stderr,
}

impl std::fmt::Display for Log {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.dropped_bytes {
            0 => f.write_str(&self.head),
            dropped => write!(f, "{}\n[{dropped} bytes dropped]\n{}", self.head, self.tail),
        }
    }
}
