//! One configuration's attempts on one side of a comparison.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use metewand_protocol::json::Object;
use serde::{Deserialize, Serialize};

use super::rows::Line;
use crate::manifest::Ranking;
use crate::record::{Failure, Label, Status};
use crate::results::statistics::{Pair, sort};
use crate::results::{Counts, score};

pub type Results = IndexMap<Configuration, Side>;

#[derive(Clone, Default, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub struct Configuration {
    pub dataset: String,
    pub dataset_parameters: Object,
    pub problem: String,
    pub problem_parameters: Object,
    pub implementation: String,
    pub implementation_parameters: Object,
}

impl Configuration {
    pub fn implementation(&self) -> Label<'_> {
        Label(&self.implementation, &self.implementation_parameters)
    }
}

#[derive(Default)]
pub struct Side {
    pub configuration: Configuration,
    pub ranking: Option<Ranking>,
    pub counts: Counts,
    pub solved: u64,
    pub has_reached_a_target: bool,
    /// Whether the dataset or the evaluator failed, which says nothing of the implementation.
    pub was_let_down: bool,
    pub seeds: BTreeMap<u32, Seed>,
    pub runs: BTreeSet<String>,
    pub machines: BTreeSet<String>,
    pub contracts: BTreeSet<String>,
    pub timings: BTreeSet<String>,
    pub times_writing: BTreeSet<String>,
}

#[derive(Default)]
pub struct Seed {
    /// Of the solved attempts.
    pub times: Vec<f64>,
    pub metric: Vec<f64>,
    pub datasets: BTreeSet<String>,
}

impl Side {
    pub fn new(configuration: Configuration, ranking: Option<Ranking>) -> Self {
        Self { configuration, ranking, ..Self::default() }
    }

    /// Takes in the rows of one attempt, which stands or falls with the last.
    pub fn add(&mut self, lines: &[Line]) {
        let (Some(last), ranking) = (lines.last(), self.ranking.as_ref()) else { return };
        self.counts.add(last.status);
        self.was_let_down |=
            matches!(last.failure, Some(Failure::DatasetFailed | Failure::EvaluatorFailed));
        if last.status != Status::Ok {
            return;
        }
        let (seed, quality) =
            (self.seeds.entry(last.seed_index).or_default(), last.quality(ranking));
        if quality.has_reached() != Some(false) {
            self.solved += 1;
            let decisive = score::decisive(lines, |line| line.quality(ranking));
            seed.times.extend(decisive.and_then(|line| line.time_ns));
        }
        self.has_reached_a_target |= quality.has_reached() == Some(true);
        seed.metric.extend(score::metric(quality).filter(|value| value.is_finite()));
        seed.datasets.extend(last.dataset_digest.clone());
        self.runs.insert(last.run_id.clone());
        self.machines.insert(last.machine.clone());
        self.contracts.insert(last.problem_contract_id.clone());
        self.timings.insert(last.timing.clone());
        self.times_writing.extend(last.times_writing.map(|it| it.to_string()));
    }

    pub fn sort(&mut self) {
        for seed in self.seeds.values_mut() {
            sort(&mut seed.times);
            sort(&mut seed.metric);
        }
    }

    pub fn shared_seeds<'a>(
        &'a self,
        other: &'a Self,
    ) -> impl Iterator<Item = (&'a Seed, &'a Seed)> {
        self.seeds.iter().filter_map(|(index, seed)| Some((seed, other.seeds.get(index)?)))
    }

    pub fn paired<'a>(&'a self, other: &'a Self, of: fn(&Seed) -> &[f64]) -> Vec<Pair<'a>> {
        let pairs = self.shared_seeds(other).map(|(one, other)| (of(one), of(other)));
        pairs.filter(|(one, other)| !one.is_empty() && !other.is_empty()).collect()
    }
}

/// Whether something that ought to be the same throughout both sides is not.
pub fn vary(base: &BTreeSet<String>, new: &BTreeSet<String>) -> bool {
    base.union(new).count() > 1
}
