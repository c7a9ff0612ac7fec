//! Turns the plan into the attempts that are left to do, making each dataset when its turn comes.

use std::sync::{Arc, OnceLock};

use metewand_protocol::Digest;

use super::job::Job;
use super::supply::{Made, Posed, Supply};
use super::{Event, Run, setup};
use crate::plan::{Comparison, Lane, Turn, rounds};
use crate::record::{Outcome, Series};
use crate::store::Enrolled;
use crate::worker::Halted;

/// One attempt that is to be made.
pub struct Task {
    pub ground: Arc<Ground>,
    turn: Turn,
}

/// A comparison that is ready for its attempts.
pub struct Ground {
    pub comparison: Comparison,
    pub dataset: Made<Posed>,
    /// The implementations that have something to do, each with its configurations.
    pub lanes: Vec<(usize, Vec<Entry>)>,
}

pub struct Entry {
    pub series: Series,
    /// In the whole plan.
    pub position: i64,
    due: Vec<bool>,
    /// What identifies its set-up, if that may be used again.
    pub setup_key: Option<Digest>,
    /// The outcome of its remaining repetitions, once trying them would be pointless.
    pub settled: OnceLock<Outcome>,
}

impl Task {
    pub fn entry(&self) -> &Entry {
        &self.ground.lanes[self.turn.lane].1[self.turn.configuration]
    }

    pub fn implementation(&self) -> usize {
        self.ground.lanes[self.turn.lane].0
    }

    pub fn repetition(&self) -> u32 {
        self.turn.repetition
    }
}

impl From<Enrolled> for Entry {
    fn from(Enrolled { series, position, due, is_over_limit, .. }: Enrolled) -> Self {
        let skipped =
            || Outcome::Skipped("an earlier repetition went over its limit".to_owned()).into();
        Self {
            series,
            position,
            due,
            setup_key: None,
            settled: if is_over_limit { skipped() } else { OnceLock::new() },
        }
    }
}

pub struct Queue<'a> {
    run: &'a Run<'a>,
    comparisons: Box<dyn Iterator<Item = Comparison> + Send + 'a>,
    tasks: Box<dyn Iterator<Item = Task> + Send>,
    supply: Supply,
}

impl<'a> Queue<'a> {
    pub fn new(run: &'a Run<'a>) -> Self {
        let is_selected = |each: &Comparison| {
            run.order
                .plan
                .lanes(each)
                .any(|(implementation, positions)| run.due(each, implementation, positions) > 0)
        };
        Self {
            run,
            comparisons: Box::new(run.order.plan.comparisons().filter(is_selected)),
            tasks: Box::new(std::iter::empty()),
            supply: Supply::default(),
        }
    }

    pub fn next(&mut self, job: &mut Job<'a>) -> Halted<Option<Task>> {
        loop {
            if let Some(task) = self.tasks.next() {
                return Ok(Some(task));
            }
            let Some(comparison) = self.comparisons.next() else { return Ok(None) };
            let ground = Arc::new(self.ground(comparison, job)?);
            let lane = |(_, entries): &(_, Vec<Entry>)| Lane {
                groups: setup::groups(entries.iter().map(|entry| entry.setup_key)),
                repetitions: entries[0].due.len() as u32,
            };
            let tasks = rounds(ground.lanes.iter().map(lane).collect())
                .map(move |turn| Task { ground: ground.clone(), turn });
            self.tasks =
                Box::new(tasks.filter(|task| task.entry().due[task.repetition() as usize]));
        }
    }

    fn ground(&mut self, comparison: Comparison, job: &mut Job<'a>) -> Halted<Ground> {
        let run = self.run;
        let dataset = self.supply.make(run, &comparison, job)?;
        let mut lanes = Vec::new();
        for (position, positions) in run.order.plan.lanes(&comparison) {
            let standing = run.standing(&comparison, position, positions, Some(&dataset))?;
            (run.emit)(Event::Reused(standing.reused))?;
            if standing.reused == standing.planned {
                continue;
            }
            let mut entries: Vec<_> = standing.series.into_iter().map(Entry::from).collect();
            if run.benchmark().implementations[position].reuse_setup && dataset.is_ok() {
                let named = job.setup_names(&run.cast.implementations[position])?;
                entries
                    .iter_mut()
                    .for_each(|entry| entry.setup_key = Some(setup::key(&named, &entry.series)));
            }
            lanes.push((position, entries));
        }
        Ok(Ground { comparison, dataset, lanes })
    }
}
