//! One configuration against another: a ratio of times, or a difference in a metric. The value,
//! its interval and its test always come from one method.

use serde::Serialize;

use super::paired::mean_of;
use super::ranks::{Null, count_pairs, first_where};
use super::{Interval, Test, VERDICT_CONFIDENCE, median, spelled};

/// The sorted draws of both sides at one seed. Neither is empty.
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
        match seeds {
            [] => None,
            [only] => Some(hodges_lehmann(*only)),
            _ => Some(mean_of(&mut log_ratios(seeds)).0.map(f64::exp)),
        }
    }

    /// The first side's metric less the second's. One seed gives no interval.
    pub fn difference(seeds: &[Pair]) -> Option<Self> {
        (!seeds.is_empty()).then(|| mean_of(&mut differences(seeds)).0)
    }

    /// The same on another scale, which must keep the order.
    pub fn map(self, scale: impl Fn(f64) -> f64) -> Self {
        let scaled = |it: Interval| Interval { low: scale(it.low), high: scale(it.high), ..it };
        Self { value: scale(self.value), interval: self.interval.map(scaled) }
    }

    /// Whether it is above `mark` with confidence.
    pub fn exceeds(&self, mark: f64) -> bool {
        self.confident_interval().is_some_and(|interval| interval.low > mark)
    }

    /// None if there were too few draws for any answer.
    pub fn confident_interval(&self) -> Option<Interval> {
        self.interval.filter(Interval::is_confident)
    }
}

impl Test {
    /// The test that [`Contrast::ratio`] inverts.
    pub fn of_ratio(seeds: &[Pair]) -> Option<Self> {
        match seeds {
            [] => None,
            [only] => Some(Self::by_ranks(*only)),
            _ => mean_of(&mut log_ratios(seeds)).1,
        }
    }

    /// The test that [`Contrast::difference`] inverts. With one seed, that of the ranks.
    pub fn of_difference(seeds: &[Pair]) -> Option<Self> {
        match seeds {
            [] | [_] => Self::of_ratio(seeds),
            _ => mean_of(&mut differences(seeds)).1,
        }
    }
}

fn log_ratios(seeds: &[Pair]) -> Vec<f64> {
    seeds.iter().map(|(one, other)| quotient(median(one), median(other)).ln()).collect()
}

fn differences(seeds: &[Pair]) -> Vec<f64> {
    let medians = seeds.iter().map(|(one, other)| (median(one), median(other)));
    medians.map(|(one, other)| if one == other { 0.0 } else { one - other }).collect()
}

/// A clock can read zero, and nothing takes less than a nanosecond.
fn quotient(one: f64, other: f64) -> f64 {
    one.max(1.0) / other.max(1.0)
}

/// The median of the quotients of all pairs, and the factors that the rank-sum test does not reject.
fn hodges_lehmann((one, other): Pair) -> Contrast {
    let pairs = one.len() * other.len();
    // Positive floats are ordered as their bits, so a quotient is found without listing them all.
    let quotient_at = |rank: usize| {
        f64::from_bits(first_where(f64::INFINITY.to_bits(), |bits| {
            count_pairs(one, other, |a, b| quotient(a, b) <= f64::from_bits(bits)) > rank
        }))
    };
    let interval = (one.len().min(other.len()) > 1).then(|| {
        let null = Null::new(one.len(), other.len());
        let level = |trimmed: usize| 1.0 - 2.0 * null.at_most(trimmed);
        let too_many = first_where(pairs as u64 / 2, |it| level(it as usize) < VERDICT_CONFIDENCE);
        let trimmed = too_many.saturating_sub(1) as usize;
        let (low, high) = (quotient_at(trimmed), quotient_at(pairs - 1 - trimmed));
        Interval { low, high, level: level(trimmed) }
    });
    Contrast { value: (quotient_at((pairs - 1) / 2) * quotient_at(pairs / 2)).sqrt(), interval }
}
