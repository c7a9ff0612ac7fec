//! The typical curve of a configuration, from those of its attempts.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use metewand_protocol::EvaluationVerdict;
use serde::Serialize;
use serde_json::Value;

use super::samples::numbers;
use crate::manifest::Ranking;
use crate::record::{Attempt, Call, Point, Status};
use crate::results::statistics::{Estimate, sort, spelled};

const MOST_POINTS: usize = 64;

#[derive(Serialize)]
pub struct CurvePoint {
    /// None for a one-shot implementation.
    pub control: Option<Value>,
    pub time_ns: f64,
    /// The attempts that came this far. The others count with their last point, so that the
    /// curve does not jump when the best or the worst of them ends.
    pub attempts: usize,
    /// Whether any attempt has diverged by now. Its ranking metric is then the worst infinity.
    pub diverged: bool,
    pub metrics: BTreeMap<String, Band>,
}

/// The median as the summary table takes it, and the quartiles over the attempts.
#[derive(Serialize)]
pub struct Band {
    #[serde(serialize_with = "spelled")]
    pub median: f64,
    #[serde(serialize_with = "spelled")]
    pub low: f64,
    #[serde(serialize_with = "spelled")]
    pub high: f64,
}

impl Band {
    /// Each value with its seed.
    fn of(values: Vec<(u32, f64)>) -> Option<Self> {
        let mut seeds = BTreeMap::<_, Vec<_>>::new();
        values.into_iter().for_each(|(seed, value)| seeds.entry(seed).or_default().push(value));
        let Estimate { median, quartiles: [low, high], .. } =
            Estimate::of_metric(seeds.values_mut().map(|values| sort(values)))?;
        Some(Self { median, low, high })
    }
}

#[derive(Default)]
pub struct Traces {
    names: IndexSet<String>,
    /// Those of the longest attempt.
    controls: Vec<Option<Value>>,
    /// An invalid point leaves a gap, unless it shows divergence.
    attempts: Vec<Vec<Option<Mark>>>,
}

struct Mark {
    seed: u32,
    /// That of the later calls beside it, if there are any.
    time: f64,
    is_first_call: bool,
    diverged: bool,
    /// Each with its position in `names`.
    metrics: Vec<(usize, f64)>,
}

impl Traces {
    pub fn add(&mut self, seed: u32, attempt: &Attempt, ranking: Option<&Ranking>) {
        if !attempt.is_curve() && attempt.outcome.status() != Status::Ok {
            return;
        }
        if attempt.points.len() > self.controls.len() {
            self.controls = attempt.points.iter().map(|point| point.control.clone()).collect();
        }
        let marks = attempt
            .points
            .iter()
            .map(|point| self.mark(seed, attempt.call, point, ranking))
            .collect();
        self.attempts.push(marks);
    }

    fn mark(
        &mut self,
        seed: u32,
        call: Option<Call>,
        point: &Point,
        ranking: Option<&Ranking>,
    ) -> Option<Mark> {
        let quality = point.quality(ranking);
        let diverged = quality.has_diverged();
        let mut position = |name: &String| {
            self.names.get_index_of(name).unwrap_or_else(|| self.names.insert_full(name.clone()).0)
        };
        (diverged || point.verdict != EvaluationVerdict::Invalid).then(|| Mark {
            seed,
            time: point.later.unwrap_or(point.cost()).time.0 as f64,
            is_first_call: call == Some(Call::First) && point.later.is_none(),
            diverged,
            metrics: numbers(quality).map(|(name, value)| (position(name), value)).collect(),
        })
    }

    /// If `kinds_differ`, its times are those of later calls, as in the table.
    pub fn finish(self, kinds_differ: bool) -> Vec<CurvePoint> {
        let (count, kept) = (self.controls.len(), self.controls.len().min(MOST_POINTS));
        (0..kept)
            .filter_map(|at| self.point(at * (count - 1) / (kept - 1).max(1), kinds_differ))
            .collect()
    }

    fn point(&self, position: usize, kinds_differ: bool) -> Option<CurvePoint> {
        let marks: Vec<_> = self
            .attempts
            .iter()
            .filter_map(|marks| marks.get(position).or(marks.last())?.as_ref())
            .collect();
        let mut columns = vec![Vec::new(); self.names.len()];
        for mark in &marks {
            mark.metrics.iter().for_each(|&(name, value)| columns[name].push((mark.seed, value)));
        }
        let metrics = self
            .names
            .iter()
            .zip(columns)
            .filter_map(|(name, values)| Some((name.clone(), Band::of(values)?)));
        let skips_first = kinds_differ && marks.iter().any(|mark| !mark.is_first_call);
        let timed = marks.iter().filter(|mark| !(skips_first && mark.is_first_call));
        Some(CurvePoint {
            control: self.controls[position].clone(),
            time_ns: Band::of(timed.map(|mark| (mark.seed, mark.time)).collect())?.median,
            attempts: self.attempts.iter().filter(|marks| marks.len() > position).count(),
            diverged: marks.iter().any(|mark| mark.diverged),
            metrics: metrics.collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_band_is_centred_on_the_median_of_the_seeds_medians() {
        let seeds = [[1.0, 1.0, 1.0], [2.0, 8.0, 9.0], [3.0, 10.0, 11.0]];
        let values = (0..).zip(seeds).flat_map(|(seed, values)| values.map(|value| (seed, value)));
        assert_eq!(Band::of(values.collect()).map(|band| band.median), Some(8.0));
    }
}
