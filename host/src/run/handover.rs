//! Gets a run ready for others to measure: all that is made once, and the attempts that are left.

use std::sync::Arc;

use anyhow::Result;
use metewand_protocol::Digest;

use super::job::Job;
use super::queue::Queue;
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
        let (_, unselected) = self.take_stock()?;
        (self.emit)(Event::Began { run: &self.record, unselected })?;
        let (mut work, mut recipes) = (Vec::<Work>::new(), Vec::new());
        self.with_seats(|seats| {
            let (mut job, mut queue, mut last) =
                (Job::new(self, &seats[0])?, Queue::new(self), None);
            self.benchmark()
                .document
                .refuse_any(job.untaken_semantics()?)
                .map_err(anyhow::Error::from)?;
            while let Some(task) = queue.next(&mut job)? {
                let Ok(posed) = &task.ground.dataset else {
                    // Without a dataset there is nothing to measure, only this to record.
                    job.take_on(&task)?;
                    continue;
                };
                if last
                    .replace(task.ground.clone())
                    .is_none_or(|last| !Arc::ptr_eq(&last, &task.ground))
                {
                    work.push(Work::new());
                    recipes.extend(&posed.recipes);
                }
                work.last_mut()
                    .into_iter()
                    .for_each(|work| work.push((task.entry().position, task.repetition())));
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
