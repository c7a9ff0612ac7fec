//! A job's working copies: the one that implementations see, and the evaluator's if that differs.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use metewand_protocol::Role;

use super::Run;
use super::supply::Posed;
use super::working_copy::WorkingCopy;
use crate::record::{Dataset, Failure, Fault, Phase};
use crate::system::Seat;
use crate::worker::Halted;

pub struct Copies<'a> {
    run: &'a Run<'a>,
    seat: &'a Seat,
    /// Hold the copies. Only evaluators are given the second.
    pub public_folder: PathBuf,
    pub whole_folder: PathBuf,
    public: Option<WorkingCopy>,
    whole: Option<WorkingCopy>,
}

/// Where an attempt's workers find the dataset.
pub struct Views {
    pub public: String,
    pub whole: String,
    pub manifest: String,
}

impl<'a> Copies<'a> {
    pub fn new(run: &'a Run<'a>, seat: &'a Seat) -> Result<Self> {
        Ok(Self {
            run,
            seat,
            public_folder: run.scratch.folder("datasets")?,
            whole_folder: run.scratch.folder("answers")?,
            public: None,
            whole: None,
        })
    }

    pub fn public(&mut self, dataset: &Arc<Dataset>) -> Result<&WorkingCopy> {
        hold(&mut self.public, dataset, &self.public_folder, self.run, self.seat)
    }

    pub fn views(&mut self, posed: &Posed) -> Result<Views> {
        let text = |copy: &WorkingCopy| super::pool::text(&copy.dir);
        let public = text(self.public(&posed.public)?);
        let whole = if Arc::ptr_eq(&posed.public, &posed.whole) {
            self.whole = None;
            public.clone()
        } else {
            text(hold(&mut self.whole, &posed.whole, &self.whole_folder, self.run, self.seat)?)
        };
        Ok(Views { public, whole, manifest: posed.whole.manifest.clone() })
    }

    /// Fails the worker in `role` if the dataset is no longer what it was, and discards the copy.
    pub fn guard(&mut self, role: Role, phase: Phase) -> Halted<()> {
        let altered = [&mut self.public, &mut self.whole]
            .map(|copy| copy.as_mut()?.altered().inspect(|_| *copy = None));
        let Some(what) = altered.into_iter().flatten().next() else { return Ok(()) };
        let remedy = match role {
            Role::Implementation => "; have `setup` make a copy to work on",
            _ => "",
        };
        let fault = Fault::of(
            role,
            Failure::DatasetMutation,
            phase,
            format!("altered the dataset: it {what}{remedy}"),
        );
        Err(fault
            .advice(
                "The dataset is only for reading. To change a file or write beside it, work on a \
                 copy: in TMPDIR, or for a `program` one that its `setup` makes in {setup}.",
            )
            .into())
    }
}

fn hold<'c>(
    slot: &'c mut Option<WorkingCopy>,
    dataset: &Arc<Dataset>,
    folder: &std::path::Path,
    run: &Run,
    seat: &Seat,
) -> Result<&'c WorkingCopy> {
    let copy = match slot
        .take()
        .filter(|copy| Arc::ptr_eq(&copy.dataset, dataset) || copy.dataset == *dataset)
    {
        Some(mut copy) => {
            copy.dataset = dataset.clone();
            copy
        }
        None => {
            seat.spread();
            WorkingCopy::new(dataset.clone(), run.scratch.name(folder, "dataset"), run.store)?
        }
    };
    Ok(slot.insert(copy))
}
