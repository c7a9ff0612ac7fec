//! The typical curve of a configuration, from those of its attempts.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use metewand_protocol::EvaluationVerdict;
use serde::Serialize;
use serde_json::Value;

use super::samples::numbers;
use crate::manifest::Ranking;
use crate::record::{Attempt, Point, Status};
use crate::results::statistics::{median, quantile, sort, spelled};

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

/// The median and the quartiles over the attempts.
#[derive(Serialize)]
pub struct Band {
    #[serde(serialize_with = "spelled")]
    pub median: f64,
    #[serde(serialize_with = "spelled")]
    pub low: f64,
    #[serde(serialize_with = "spelled")]
    pub high: f64,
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
    time: f64,
    diverged: bool,
    /// Each with its position in `names`.
    metrics: Vec<(usize, f64)>,
}

impl Traces {
    pub fn add(&mut self, attempt: &Attempt, ranking: Option<&Ranking>) {
        if !attempt.is_curve() && attempt.outcome.status() != Status::Ok {
            return;
        }
        if attempt.points.len() > self.controls.len() {
            self.controls = attempt.points.iter().map(|point| point.control.clone()).collect();
        }
        let marks = attempt.points.iter().map(|point| self.mark(point, ranking)).collect();
        self.attempts.push(marks);
    }

    fn mark(&mut self, point: &Point, ranking: Option<&Ranking>) -> Option<Mark> {
        let quality = point.quality(ranking);
        let diverged = quality.has_diverged();
        let mut position = |name: &String| {
            self.names.get_index_of(name).unwrap_or_else(|| self.names.insert_full(name.clone()).0)
        };
        (diverged || point.verdict != EvaluationVerdict::Invalid).then(|| Mark {
            time: point.time.0 as f64,
            diverged,
            metrics: numbers(quality).map(|(name, value)| (position(name), value)).collect(),
        })
    }

    pub fn finish(self) -> Vec<CurvePoint> {
        let (count, kept) = (self.controls.len(), self.controls.len().min(MOST_POINTS));
        (0..kept).filter_map(|at| self.point(at * (count - 1) / (kept - 1).max(1))).collect()
    }

    fn point(&self, position: usize) -> Option<CurvePoint> {
        let marks: Vec<_> = self
            .attempts
            .iter()
            .filter_map(|marks| marks.get(position).or(marks.last())?.as_ref())
            .collect();
        let mut times: Vec<_> = marks.iter().map(|mark| mark.time).collect();
        let mut columns = vec![Vec::new(); self.names.len()];
        for &(name, value) in marks.iter().flat_map(|mark| &mark.metrics) {
            columns[name].push(value);
        }
        let band = |(name, mut values): (&String, Vec<f64>)| {
            let sorted = sort(&mut values);
            let [low, median, high] = [0.25, 0.5, 0.75].map(|share| quantile(sorted, share));
            (name.clone(), Band { median, low, high })
        };
        let columns = self.names.iter().zip(columns).filter(|(_, values)| !values.is_empty());
        (!marks.is_empty()).then(|| CurvePoint {
            control: self.controls[position].clone(),
            time_ns: median(sort(&mut times)),
            attempts: self.attempts.iter().filter(|marks| marks.len() > position).count(),
            diverged: marks.iter().any(|mark| mark.diverged),
            metrics: columns.map(band).collect(),
        })
    }
}
