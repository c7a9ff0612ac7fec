//! `metewand status`

use anyhow::Result;
use clap::Args;

use super::Exit;
use super::options::{Output, StoreOptions, explain_hint};
use crate::results::{State, Tally};
use crate::slurm;
use crate::store::Store;
use crate::terminal;

/// Count the last run's attempts and list each failure. Works during a run
#[derive(Args)]
pub struct Status {
    #[command(flatten)]
    store: StoreOptions,
}

impl Status {
    pub fn execute(self, output: Output) -> Result<Exit> {
        let dir = self.store.dir();
        // A submitter that is still there holds the store, and merges by itself.
        let unattended = slurm::has_submission(&dir).then(|| Store::create(&dir).ok()).flatten();
        let pending = unattended.map(|store| slurm::collect(&store)).transpose()?.flatten();
        let mut tally = Tally::of(&self.store.open()?)?;
        if let Some(pending) = pending {
            terminal::say(pending);
            tally.state = State::Running;
        }
        let hint =
            if tally.failures.is_empty() { String::new() } else { explain_hint(&self.store.dir()) };
        output.print(|| &tally, || terminal::tally(&tally, None) + &hint)?;
        Ok(Exit::Success)
    }
}
