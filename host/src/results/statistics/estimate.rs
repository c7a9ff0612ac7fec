//! A median and its interval, from order statistics, which assume no distribution.

use serde::Serialize;
use statrs::function::factorial::ln_binomial;

use super::{CONFIDENCE, Interval, spelled};

/// With several seeds, the median and the interval are those of the seeds' own medians. The
/// other figures describe all values.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    #[serde(serialize_with = "spelled")]
    pub median: f64,
    #[serde(serialize_with = "spelled")]
    pub min: f64,
    #[serde(serialize_with = "spelled")]
    pub max: f64,
    #[serde(serialize_with = "both_spelled")]
    pub quartiles: [f64; 2],
    pub interval: Option<Interval>,
}

fn both_spelled<S: serde::Serializer>(pair: &[f64; 2], serializer: S) -> Result<S::Ok, S::Error> {
    pair.map(crate::record::from_float).serialize(serializer)
}

impl Estimate {
    /// Of a time or a size, from the sorted values of each seed, one for each process. These are
    /// the draws as long as there is just one seed.
    pub fn of_cost<'a>(seeds: impl IntoIterator<Item = &'a [f64]>) -> Option<Self> {
        let seeds: Vec<_> = seeds.into_iter().filter(|values| !values.is_empty()).collect();
        match seeds[..] {
            [] => None,
            [only] => Some(Self::new(only, only)),
            _ => Self::of_metric(seeds),
        }
    }

    /// Of a metric. Repeating a seed mostly repeats its value, so only seeds count as draws.
    pub fn of_metric<'a>(seeds: impl IntoIterator<Item = &'a [f64]>) -> Option<Self> {
        let seeds: Vec<_> = seeds.into_iter().filter(|values| !values.is_empty()).collect();
        let mut medians: Vec<_> = seeds.iter().map(|values| median(values)).collect();
        match seeds[..] {
            [] => None,
            [only] => Some(Self::new(only, &medians)),
            _ => Some(Self::new(sort(&mut seeds.concat()), sort(&mut medians))),
        }
    }

    fn new(all: &[f64], draws: &[f64]) -> Self {
        Self {
            median: median(draws),
            min: all[0],
            max: all[all.len() - 1],
            quartiles: [0.25, 0.75].map(|share| quantile(all, share)),
            interval: median_interval(draws),
        }
    }
}

pub fn sort(values: &mut [f64]) -> &[f64] {
    values.sort_unstable_by(f64::total_cmp);
    values
}

pub fn median(sorted: &[f64]) -> f64 {
    quantile(sorted, 0.5)
}

/// Interpolates linearly in values that are not empty.
pub fn quantile(sorted: &[f64], share: f64) -> f64 {
    let position = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[position.floor() as usize], sorted[position.ceil() as usize]);
    match (below.is_finite(), above.is_finite()) {
        (true, true) => below + (above - below) * position.fract(),
        (false, true) => below,
        (_, false) => above,
    }
}

/// The narrowest symmetric pair of order statistics that is confident, or else the extremes.
pub(super) fn median_interval(sorted: &[f64]) -> Option<Interval> {
    let count = sorted.len();
    let chance_of = |below: usize| {
        (ln_binomial(count as u64, below as u64) - count as f64 * std::f64::consts::LN_2).exp()
    };
    let (mut level, mut widest) = (0.0, None);
    for rank in (1..=count / 2).rev() {
        level += chance_of(rank) * if 2 * rank == count { 1.0 } else { 2.0 };
        // Logarithms leave noise in the last digits of a fraction such as 15/16.
        let level = (level * 1e9).round() / 1e9;
        widest = Some(Interval { low: sorted[rank - 1], high: sorted[count - rank], level });
        if level >= CONFIDENCE {
            break;
        }
    }
    widest
}
