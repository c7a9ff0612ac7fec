//! One configuration's attempts on one side of a comparison.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::configuration::Configuration;
use super::rows::Line;
use crate::manifest::Ranking;
use crate::record::{Cost, Failure, Status};
use crate::results::draws::{Calls, Draws, Source};
use crate::results::score::Load;
use crate::results::{Counts, score};

pub type Results = IndexMap<Configuration, Side>;

#[derive(Default)]
pub struct Side {
    pub configuration: Configuration,
    pub ranking: Option<Ranking>,
    pub counts: Counts,
    pub solved: u64,
    pub has_reached_a_target: bool,
    /// Whether the dataset or the evaluator failed, which says nothing of the implementation.
    pub was_let_down: bool,
    pub left_running: bool,
    pub load: Load,
    /// Of the solved attempts, without their waits for a core.
    pub times: Draws,
    pub metric: Draws,
    /// The digests of its dataset at each seed.
    pub datasets: BTreeMap<u32, BTreeSet<String>>,
    pub runs: BTreeSet<String>,
    pub machines: BTreeSet<String>,
    pub contracts: BTreeSet<String>,
    pub timings: BTreeSet<String>,
    pub times_writing: BTreeSet<String>,
}

/// A side whose rows are still being read.
pub struct Gathering {
    side: Side,
    times: Calls,
    metric: Calls,
}

impl Gathering {
    pub fn new(line: &Line) -> Self {
        let (configuration, ranking) = (line.configuration.clone(), line.ranking());
        let side = Side { configuration, ranking, ..Side::default() };
        Self { side, times: Calls::default(), metric: Calls::default() }
    }

    /// Takes in the rows of one attempt, which stands or falls with the last.
    pub fn add(&mut self, lines: &[Line]) {
        let side = &mut self.side;
        let (Some(last), ranking) = (lines.last(), side.ranking.as_ref()) else { return };
        side.counts.add(last.status);
        side.was_let_down |=
            matches!(last.failure, Some(Failure::DatasetFailed | Failure::EvaluatorFailed));
        if last.status != Status::Ok {
            return;
        }
        let (source, quality) = (last.source(), last.quality(ranking));
        if quality.has_reached() != Some(false) {
            side.solved += 1;
            let decisive = score::decisive(lines, |line| line.quality(ranking));
            if let Some([Some(own), later]) = decisive.map(Line::costs) {
                side.load.add(own);
                self.times.add(source, time_if_idle(own), later.map(time_if_idle));
            }
        }
        if let Some(value) = score::metric(quality).filter(|value| value.is_finite()) {
            self.metric.add(Source { call: None, ..source }, value, None);
        }
        side.has_reached_a_target |= quality.has_reached() == Some(true);
        side.left_running |= last.left_running;
        side.datasets.entry(last.seed_index).or_default().extend(last.dataset_digest.clone());
        side.runs.insert(last.run_id.clone());
        side.machines.insert(last.machine.clone());
        side.contracts.insert(last.problem_contract_id.clone());
        side.timings.insert(last.timing.clone());
        side.times_writing.extend(last.times_writing.map(|it| it.to_string()));
    }

    pub fn finish(self) -> Side {
        Side { times: self.times.into_draws(), metric: self.metric.into_draws(), ..self.side }
    }
}

/// The nanoseconds that a call would have taken on an idle machine. Some waits go unseen, such as
/// those of short-lived threads, so as much again is taken off, though never any CPU time.
fn time_if_idle(cost: Cost) -> f64 {
    let (seen, waited) = (cost.time_without_waiting(), cost.waited.unwrap_or_default().0 as f64);
    (seen - waited).max(cost.cpu_time.map_or(seen, |time| seen.min(time.0 as f64)))
}

/// Whether something that ought to be the same throughout both sides is not.
pub fn vary(base: &BTreeSet<String>, new: &BTreeSet<String>) -> bool {
    base.union(new).count() > 1
}

/// Gives each configuration of an export that `other` lacks the parameters of the one there that it
/// must stand for. Where two could, it stays as it is, and so is reported as missing or added.
pub fn restore_parameters(export: &mut Results, other: &Results) {
    let lone = |of: &Results, beside: &Results| -> Vec<_> {
        of.keys().filter(|key| !beside.contains_key(*key)).cloned().collect()
    };
    let (written, originals) = (lone(export, other), lone(other, export));
    for key in &written {
        let fitting: Vec<_> = originals.iter().filter(|it| key.may_stand_for(it)).collect();
        if let [original] = fitting[..]
            && written.iter().filter(|it| it.may_stand_for(original)).count() == 1
            && let Some((at, _, side)) = export.shift_remove_full(key)
        {
            let side = Side { configuration: original.clone(), ..side };
            export.shift_insert(at, original.clone(), side);
        }
    }
}
