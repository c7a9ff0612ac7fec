//! The statistics behind every table, plot and verdict. Values may be infinite, but never NaN.

mod contrast;
mod estimate;
#[cfg(test)]
pub mod noise;
mod paired;
mod ranks;
mod significance;
#[cfg(test)]
mod tests;

use serde::{Serialize, Serializer};

pub use contrast::{Contrast, Pair};
pub use estimate::{Estimate, median, quantile, sort};
pub use significance::{Family, Test, draws_needed};

/// The level that the interval of a median aims for, and the least that a verdict needs.
const CONFIDENCE: f64 = 0.95;
/// The level that ratios, differences and families of tests aim for. A winner and a regression can
/// each be false, and together they must stay well within one run in twenty.
const VERDICT_CONFIDENCE: f64 = 0.98;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Interval {
    #[serde(serialize_with = "spelled")]
    pub low: f64,
    #[serde(serialize_with = "spelled")]
    pub high: f64,
    /// How often such an interval holds the true value. Few values allow only a low level.
    pub level: f64,
}

impl Interval {
    pub fn is_confident(&self) -> bool {
        self.level >= CONFIDENCE
    }
}

/// Writes the infinities as exported rows do, where plain JSON would have `null`.
pub fn spelled<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    crate::record::from_float(*value).serialize(serializer)
}
