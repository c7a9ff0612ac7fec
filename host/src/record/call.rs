//! The two kinds of call. A first call pays for lazy imports and compilation, and a later one may
//! find its answer in a cache. Timing cannot tell those causes apart, so the kinds are never pooled.

use serde::{Deserialize, Serialize};

use super::Nanos;

/// Cold processor caches alone slow a short call by up to this much.
const COLD_CACHES_NS: f64 = 50_000.0;
/// They do not slow it by more than this factor, whereas an answer from a cache does.
const COLD_CACHES_FACTOR: f64 = 30.0;
/// The factor from which the kinds differ. Single calls often vary by a tenth through mere chance.
const DIFFERENT: f64 = 1.25;

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Call {
    /// The first of its configuration in its process.
    First,
    Later,
}

/// What one call took, up to one point.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Cost {
    pub time: Nanos,
    pub cpu_time: Option<Nanos>,
    pub waited: Option<Nanos>,
}

impl Cost {
    /// Whether it waited for a core long enough to tell of a busy machine.
    pub fn was_held_up(self) -> bool {
        self.waited.is_some_and(|waited| waited.0 > 200_000 && waited.0 > self.time.0 / 10)
    }

    /// In nanoseconds.
    pub fn time_without_waiting(self) -> f64 {
        self.time.0.saturating_sub(self.waited.unwrap_or_default().0) as f64
    }
}

/// The gap between first calls that means nothing, for a solver whose later calls take `later`.
/// All in nanoseconds.
pub fn first_call_slack(later: f64) -> f64 {
    COLD_CACHES_NS.min(COLD_CACHES_FACTOR * later)
}

/// Whether first and later calls that take these nanoseconds are different things.
pub fn kinds_differ(first: f64, later: f64) -> bool {
    first.max(later) > DIFFERENT * first.min(later)
        && (first - later).abs() > first_call_slack(later)
}
