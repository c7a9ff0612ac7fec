//! One configuration against another: a ratio of times, or a difference in a metric.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

use super::estimate::median_interval;
use super::ranks::{Null, count_pairs, first_where};
use super::{CONFIDENCE, Interval, median, sort, spelled};

/// The sorted values of both sides at one seed. Neither is empty.
pub type Pair<'a> = (&'a [f64], &'a [f64]);

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Contrast {
    #[serde(serialize_with = "spelled")]
    pub value: f64,
    pub interval: Option<Interval>,
}

impl Contrast {
    /// The first side's time over the second's, which must be finite.
    pub fn ratio(seeds: &[Pair]) -> Option<Self> {
        let of_medians = |&(one, other): &Pair| quotient(median(one), median(other));
        match seeds {
            [] => None,
            [only] => Some(Self::around(of_medians(only), scale_interval(*only))),
            _ => {
                let mut logs: Vec<_> = seeds.iter().map(|pair| of_medians(pair).ln()).collect();
                Some(Self::paired(&mut logs).map(f64::exp))
            }
        }
    }

    /// The first side's metric less the second's. One seed gives no interval.
    pub fn difference(seeds: &[Pair]) -> Option<Self> {
        let mut differences: Vec<_> = seeds
            .iter()
            .map(|&(one, other)| (median(one), median(other)))
            .map(|(one, other)| if one == other { 0.0 } else { one - other })
            .collect();
        (!seeds.is_empty()).then(|| Self::paired(&mut differences))
    }

    /// The same on another scale, which must keep the order.
    pub fn map(self, scale: impl Fn(f64) -> f64) -> Self {
        let scaled = |it: Interval| Interval { low: scale(it.low), high: scale(it.high), ..it };
        Self { value: scale(self.value), interval: self.interval.map(scaled) }
    }

    /// Whether it is above `mark` with confidence.
    pub fn exceeds(&self, mark: f64) -> bool {
        self.interval.is_some_and(|interval| interval.is_confident() && interval.low > mark)
    }

    /// Whether there were values enough for any answer.
    pub fn is_confident(&self) -> bool {
        self.interval.is_some_and(|interval| interval.is_confident())
    }

    /// Below six seeds no interval is confident without an assumption, so that of normal
    /// differences is made.
    fn paired(differences: &mut [f64]) -> Self {
        let sorted = sort(differences);
        let interval = median_interval(sorted).map(|by_order| {
            student_interval(sorted).filter(|_| !by_order.is_confident()).unwrap_or(by_order)
        });
        Self::around(median(sorted), interval)
    }

    /// Stretches the interval, where it has another centre, to hold the value.
    fn around(value: f64, interval: Option<Interval>) -> Self {
        let stretched =
            |it: Interval| Interval { low: it.low.min(value), high: it.high.max(value), ..it };
        Self { value, interval: interval.map(stretched) }
    }
}

/// A clock can read zero, and nothing takes less than a nanosecond.
fn quotient(one: f64, other: f64) -> f64 {
    one.max(1.0) / other.max(1.0)
}

/// The factors that the rank-sum test does not reject (Hodges and Lehmann).
fn scale_interval((one, other): Pair) -> Option<Interval> {
    if one.len().min(other.len()) < 2 {
        return None;
    }
    let (pairs, null) = (one.len() * other.len(), Null::new(&[(one.len(), other.len())]));
    let level = |trimmed: usize| 1.0 - 2.0 * null.at_most(trimmed);
    let too_many = first_where(pairs as u64 / 2, |trimmed| level(trimmed as usize) < CONFIDENCE);
    let trimmed = too_many.saturating_sub(1) as usize;
    // Positive floats are ordered as their bits, so a quotient is found without listing them all.
    let quotient_at = |rank: usize| {
        f64::from_bits(first_where(f64::INFINITY.to_bits(), |bits| {
            count_pairs(one, other, |a, b| quotient(a, b) <= f64::from_bits(bits)) > rank
        }))
    };
    let (low, high) = (quotient_at(trimmed), quotient_at(pairs - 1 - trimmed));
    Some(Interval { low, high, level: level(trimmed) })
}

fn student_interval(values: &[f64]) -> Option<Interval> {
    let count = values.len() as f64;
    let reach = StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(0.5 + CONFIDENCE / 2.0);
    let (mean, margin) = (values.mean(), reach * values.std_dev() / count.sqrt());
    margin.is_finite().then_some(Interval {
        low: mean - margin,
        high: mean + margin,
        level: CONFIDENCE,
    })
}
