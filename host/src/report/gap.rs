//! The best value that anyone found, and how small a gap to it still means something.

use serde::Serialize;

use crate::manifest::{Direction, Ranking};
use crate::results::{Contestant, Group};

/// Below this part of a value, rounding decides.
const ROUNDING: f64 = 1e-14;

#[derive(Debug, PartialEq, Serialize)]
pub struct Gap {
    best: f64,
    resolution: f64,
}

impl Gap {
    pub fn of(group: &Group) -> Option<Self> {
        let ranking = group.ranking.as_ref()?;
        let sign = if ranking.direction == Direction::Minimize { 1.0 } else { -1.0 };
        let losses = |one: &Contestant| {
            let sound = one.curve.iter().filter(|point| !point.diverged);
            let values = sound.filter_map(|point| Some(point.metrics.get(&ranking.metric)?.median));
            values
                .filter(|value| !Ranking::is_divergent(*value))
                .map(|value| sign * value)
                .collect()
        };
        let gap = Self::among(group.implementations.iter().map(losses).collect())?;
        Some(Self { best: sign * gap.best, ..gap })
    }

    /// The best loss is no optimum, so its holder's gap of zero shows nothing. The gap is known
    /// down to where a rival came, or to the holder's own last improvement.
    fn among(mut curves: Vec<Vec<f64>>) -> Option<Self> {
        curves.retain(|losses| !losses.is_empty());
        curves.iter_mut().for_each(|losses| losses.sort_by(f64::total_cmp));
        curves.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let (holder, rivals) = curves.split_first()?;
        let best = holder[0];
        let before = holder.iter().find(|loss| **loss > best);
        let next = before
            .into_iter()
            .chain(rivals.first().map(|losses| &losses[0]))
            .copied()
            .reduce(f64::min)?;
        let resolution = (next - best).max(best.abs() * ROUNDING);
        (resolution > 0.0).then_some(Self { best, resolution })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_holder_of_the_best_value_gains_no_false_precision() {
        let resolution = |curves: &[&[f64]]| {
            Gap::among(curves.iter().map(|losses| losses.to_vec()).collect())
                .map(|gap| gap.resolution)
        };
        assert_eq!(resolution(&[&[9.0, 5.0], &[4.0, 1.25, 1.0, 1.0]]), Some(0.25));
        assert_eq!(resolution(&[&[9.0, 1.5], &[1.0], &[]]), Some(0.5));
        assert_eq!(resolution(&[&[9.0, 1.0], &[1.0]]), Some(ROUNDING));
        assert_eq!(resolution(&[&[1.0]]), None);
    }
}
