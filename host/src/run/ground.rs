//! The comparisons that have attempts left to make, each with its dataset.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use metewand_protocol::Digest;

use super::job::Job;
use super::precision::Sample;
use super::supply::{Made, Posed, Supply};
use super::survey::Standing;
use super::{Run, setup};
use crate::plan::Comparison;
use crate::record::{Outcome, Series};
use crate::store::Enrolled;
use crate::worker::Halted;

/// A comparison that is ready for its attempts.
pub struct Ground {
    pub comparison: Comparison,
    pub dataset: Made<Posed>,
    /// The implementations that have something to do, each with its configurations.
    pub lanes: Vec<(usize, Vec<Entry>)>,
}

/// One configuration in a comparison.
pub struct Entry {
    pub series: Series,
    /// In the whole plan.
    pub position: i64,
    /// For each planned repetition, whether no job has taken it yet.
    due: Vec<AtomicBool>,
    /// What identifies its set-up, if that may be used again.
    pub setup_key: Option<Digest>,
    /// The outcome of its remaining repetitions, once trying them would be pointless.
    pub settled: OnceLock<Outcome>,
    /// Its times so far. None if it gets no further rounds.
    sample: Mutex<Option<Sample>>,
}

impl Entry {
    pub fn repetitions(&self) -> u32 {
        self.due.len() as u32
    }

    /// Those of `repetitions` that are still to be made.
    pub fn due_among(&self, repetitions: std::ops::Range<u32>) -> impl Iterator<Item = u32> {
        repetitions.filter(|&it| self.due[it as usize].load(Ordering::Relaxed))
    }

    /// Gives whether the caller is the one to make this repetition.
    pub fn claim(&self, repetition: u32) -> bool {
        self.due.get(repetition as usize).is_none_or(|due| due.swap(false, Ordering::Relaxed))
    }

    pub fn sample(&self) -> MutexGuard<'_, Option<Sample>> {
        self.sample.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ground {
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.lanes.iter().flat_map(|(_, entries)| entries)
    }

    /// Makes every dataset that is needed, so that none is made while another job measures.
    pub fn all<'a>(run: &'a Run<'a>, job: &mut Job<'a>) -> Halted<Vec<Self>> {
        let is_selected = |each: &Comparison| {
            let mut lanes = run.order.plan.lanes(each);
            lanes.any(|(implementation, positions)| run.due(each, implementation, positions) > 0)
        };
        let mut supply = Supply::default();
        let mut grounds = Vec::new();
        for comparison in run.order.plan.comparisons().filter(is_selected) {
            let dataset = supply.make(run, &comparison, job)?;
            let mut lanes = Vec::new();
            for (position, positions) in run.order.plan.lanes(&comparison) {
                let standing = run.standing(&comparison, position, positions, Some(&dataset))?;
                let mut entries = entries(run, standing)?;
                let shares_setups = run.benchmark().implementations[position].reuse_setup;
                if shares_setups && dataset.is_ok() && !entries.is_empty() {
                    let named = job.setup_names(&run.cast.implementations[position])?;
                    let hidden = &run.benchmark().problems[comparison.problem].hidden;
                    for entry in &mut entries {
                        entry.setup_key = Some(setup::key(&named, &entry.series, hidden));
                    }
                }
                lanes.extend((!entries.is_empty()).then_some((position, entries)));
            }
            grounds.extend((!lanes.is_empty()).then_some(Self { comparison, dataset, lanes }));
        }
        Ok(grounds)
    }
}

/// The configurations that have something to do. What the store has of any is reported as reused.
fn entries(run: &Run, standing: Standing) -> anyhow::Result<Vec<Entry>> {
    run.announce_reused(standing.reused, standing.further)?;
    let is_open_ended = standing.enrollment.is_open_ended && standing.planned > 0;
    let may_go_on = is_open_ended && run.order.continues.is_some();
    let entry = |Enrolled { series, position, due, is_over_limit, next_repetition, .. }| {
        let mut sample = is_open_ended.then(|| Sample::new(next_repetition));
        if let Some(sample) = &mut sample {
            run.store.attempts_of(&series)?.iter().for_each(|(_, it)| sample.add(&series, it));
        }
        let skipped =
            || Outcome::Skipped("an earlier repetition went over its limit".to_owned()).into();
        Ok(Entry {
            series,
            position,
            due: due.into_iter().map(AtomicBool::new).collect(),
            setup_key: None,
            settled: if is_over_limit { skipped() } else { OnceLock::new() },
            sample: Mutex::new(sample),
        })
    };
    let open = standing.series.into_iter().filter(|it| may_go_on || it.due.contains(&true));
    open.map(entry).collect()
}
