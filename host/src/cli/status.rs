//! `metewand status`

use std::collections::BTreeSet;

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use super::Exit;
use super::options::{Output, StoreOptions, explain_hint};
use crate::results::{State, Tally, changed_sources, remarks};
use crate::slurm;
use crate::store::Store;
use crate::terminal;

/// Count the last run's attempts and list each failure. Works during a run
#[derive(Args)]
pub struct Status {
    #[command(flatten)]
    store: StoreOptions,
}

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    tally: &'a Tally,
    changed_sources: BTreeSet<String>,
}

impl Status {
    pub fn execute(self, output: Output) -> Result<Exit> {
        let dir = self.store.dir();
        // A submitter that is still there holds the store, and merges by itself.
        let unattended = slurm::has_submission(&dir).then(|| Store::create(&dir).ok()).flatten();
        let pending = unattended.map(|store| slurm::collect(&store)).transpose()?.flatten();
        let store = self.store.open()?;
        let mut tally = Tally::of(&store)?;
        if let Some(pending) = pending {
            terminal::say(pending);
            tally.state = State::Running;
        }
        let hint =
            if tally.failures.is_empty() { String::new() } else { explain_hint(&self.store.dir()) };
        // Either of these reads the user's files.
        let (remarks, changed_sources) = match output {
            Output::Text => (remarks(&store, None)?, BTreeSet::new()),
            Output::Json => (Vec::new(), changed_sources(&store)?),
        };
        let remarks: String = remarks.iter().map(|it| terminal::printable(it) + "\n").collect();
        let text = || terminal::tally(&tally, None) + &remarks + &hint;
        output.print(|| Document { tally: &tally, changed_sources }, text)?;
        Ok(Exit::Success)
    }
}
