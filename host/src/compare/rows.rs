//! Reads exported rows. An output directory is exported on the way, so both kinds of input agree.

use std::path::Path;

use anyhow::Result;
use metewand_protocol::{EvaluationVerdict, json::Object};
use serde::Deserialize;

use super::configuration::Configuration;
use super::side::{Gathering, Results};
use crate::manifest::{Direction, Ranking};
use crate::record::{Call, Cost, Failure, Nanos, Quality, Status};
use crate::results::draws::{Source, SourceFields};
use crate::results::{Row, Tally};
use crate::store::Store;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadInput(pub String);

/// What is needed of a [`Row`].
#[derive(Deserialize)]
pub struct Line {
    #[serde(flatten)]
    pub configuration: Configuration,
    pub attempt_id: String,
    pub run_id: String,
    pub run_group: Option<String>,
    pub seed_index: u32,
    pub repetition: Option<u32>,
    process: Option<u64>,
    call: Option<Call>,
    pub point: Option<usize>,
    pub dataset_digest: Option<String>,
    pub problem_contract_id: String,
    pub machine: String,
    pub timing: String,
    pub times_writing: Option<bool>,
    pub status: Status,
    pub failure: Option<Failure>,
    pub verdict: Option<EvaluationVerdict>,
    pub time_ns: Option<f64>,
    cpu_time_ns: Option<f64>,
    waited_ns: Option<f64>,
    later_time_ns: Option<f64>,
    later_cpu_time_ns: Option<f64>,
    later_waited_ns: Option<f64>,
    #[serde(default)]
    pub left_running: bool,
    pub metrics: Option<Object>,
    metric: Option<String>,
    direction: Option<Direction>,
    target: Option<f64>,
}

impl Line {
    pub fn source(&self) -> Source {
        Source::from(SourceFields {
            run_id: &self.run_id,
            run_group: self.run_group.as_deref(),
            attempt_id: &self.attempt_id,
            seed_index: self.seed_index,
            process: self.process,
            call: self.call,
        })
    }

    /// Of its own call, and of the further ones beside it.
    pub fn costs(&self) -> [Option<Cost>; 2] {
        let own = [self.time_ns, self.cpu_time_ns, self.waited_ns];
        [own, [self.later_time_ns, self.later_cpu_time_ns, self.later_waited_ns]].map(|figures| {
            let [time, cpu_time, waited] = figures.map(|it| Some(Nanos(it? as u64)));
            Some(Cost { time: time?, cpu_time, waited })
        })
    }

    pub fn ranking(&self) -> Option<Ranking> {
        let direction = self.direction.unwrap_or_default();
        Some(Ranking { metric: self.metric.clone()?, direction, target: self.target })
    }

    pub fn quality<'a>(&'a self, ranking: Option<&'a Ranking>) -> Quality<'a> {
        static NONE: std::sync::LazyLock<Object> = std::sync::LazyLock::new(Object::new);
        let verdict = self.verdict.unwrap_or(EvaluationVerdict::NotRequired);
        Quality { verdict, metrics: self.metrics.as_ref().unwrap_or(&NONE), ranking }
    }
}

/// `path` is an output directory, a folder with a `.metewand`, or a file of JSON lines. With the
/// results comes the caveat of a run that has not finished, which an export cannot tell.
pub fn read(path: &Path) -> Result<(Results, Option<String>)> {
    // Rows may have been sorted, so a curve is whole only when all have been read.
    let mut curves = indexmap::IndexMap::<_, Vec<Line>>::new();
    let mut sides = indexmap::IndexMap::new();
    let mut add = |lines: &[Line]| {
        if let Some(last) = lines.last().filter(|last| last.status != Status::NotApplicable) {
            let side = sides.entry(last.configuration.clone());
            side.or_insert_with(|| Gathering::new(last)).add(lines);
        }
    };
    let take = |line: Line| match line.point {
        None => add(&[line]),
        Some(_) => {
            curves.entry((line.run_id.clone(), line.attempt_id.clone())).or_default().push(line)
        }
    };
    let caveat = if path.is_dir() {
        from_store(path, take)?.caveat()
    } else {
        super::file::read(path, take)?;
        None
    };
    for mut curve in curves.into_values() {
        curve.sort_by_key(|line| line.point);
        add(&curve);
    }
    Ok((sides.into_iter().map(|(key, side)| (key, side.finish())).collect(), caveat))
}

/// The store in an output directory, or in a folder with a `.metewand`.
pub fn open_store(dir: &Path) -> Result<Store> {
    let within = dir.join(".metewand");
    Store::open(if within.is_dir() { &within } else { dir })
}

fn from_store(dir: &Path, mut take: impl FnMut(Line)) -> Result<Tally> {
    let store = open_store(dir)?;
    let mut tally = Tally::begin(&store)?;
    store.visit(|series, stored| {
        tally.counts.done.add(stored.attempt.outcome.status());
        Row::all(series, &stored).try_for_each(|row| {
            take(serde_json::from_slice(&serde_json::to_vec(&row)?)?);
            Ok(())
        })
    })?;
    Ok(tally)
}
