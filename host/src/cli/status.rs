//! `metewand status`

use anyhow::Result;
use clap::Args;

use super::Exit;
use super::options::{Output, StoreOptions, explain_hint};
use crate::results::Tally;
use crate::terminal;

/// Count the last run's attempts and list each failure. Works during a run
#[derive(Args)]
pub struct Status {
    #[command(flatten)]
    store: StoreOptions,
}

impl Status {
    pub fn execute(self, output: Output) -> Result<Exit> {
        let store = self.store.open()?;
        let mut tally = Tally::begin(&store)?;
        store.visit(|series, stored| {
            tally.add(series, &stored);
            Ok(())
        })?;
        let hint =
            if tally.failures.is_empty() { String::new() } else { explain_hint(&self.store.dir()) };
        output.print(|| &tally, || terminal::tally(&tally, None) + &hint)?;
        Ok(Exit::Success)
    }
}
