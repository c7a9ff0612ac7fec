//! Gets a run ready for others to measure: all that is made once, and the attempts that are left.

use anyhow::Result;
use metewand_protocol::Digest;

use super::ground::Ground;
use super::job::Job;
use super::{Event, Run};
use crate::plan::Work;
use crate::provision::Pins;
use crate::record::RunRecord;
use crate::worker::Halted;

pub struct Dispatch {
    pub record: RunRecord,
    pub pins: Pins,
    pub work: Vec<Work>,
    /// The payloads of the workers' files.
    pub files: Vec<Digest>,
    /// Those of the datasets.
    pub recipes: Vec<Digest>,
}

impl Run<'_> {
    /// Gives whether there was anything for `submit`.
    pub(super) fn hand_over(&self, submit: impl FnOnce(Dispatch) -> Result<()>) -> Halted<bool> {
        let unselected = self.take_stock()?.unselected;
        let (mut work, mut recipes) = (Vec::<Work>::new(), Vec::new());
        self.with_seats(|seats| {
            let mut job = Job::new(self, &seats[0])?;
            self.benchmark()
                .document
                .refuse_any(job.untaken_values()?)
                .map_err(anyhow::Error::from)?;
            (self.emit)(Event::Began { run: &self.record, unselected, time_budget: None })?;
            for ground in Ground::all(self, &mut job)? {
                let entries = ground.lanes.iter().flat_map(|(position, entries)| {
                    entries.iter().map(move |entry| (*position, entry))
                });
                let due = entries.flat_map(|(position, entry)| {
                    entry.due_among(0..entry.repetitions()).map(move |it| (position, entry, it))
                });
                match &ground.dataset {
                    Ok(posed) => {
                        work.push(due.map(|(_, entry, it)| (entry.position, it)).collect());
                        recipes.extend(&posed.recipes);
                    }
                    // Without a dataset there is nothing to measure, only this to record.
                    Err(unmade) => {
                        for (position, entry, repetition) in due {
                            job.record(position, entry, repetition, unmade)?;
                        }
                    }
                }
            }
            job.finish()
        })?;
        if work.is_empty() {
            (self.emit)(Event::Ended)?;
            return Ok(false);
        }
        (self.emit)(Event::HandedOver {
            attempts: work.iter().map(|work| work.len() as u64).sum(),
        })?;
        let pins = self.cast.pins();
        let trees = pins
            .workers
            .values()
            .map(|pin| pin.definition.built.as_ref().unwrap_or(&pin.definition.sources));
        let files = trees.flat_map(|tree| tree.values()).map(|file| file.sha256).collect();
        submit(Dispatch { record: self.record.clone(), pins, work, files, recipes })?;
        Ok(true)
    }
}
