//! `metewand explain`

use anyhow::Result;
use clap::Args;

use super::Exit;
use super::options::{Output, StoreOptions};
use crate::results::Diagnosis;
use crate::terminal;

/// Tell why an attempt failed, with its logs and the command that repeats it
#[derive(Args)]
pub struct Explain {
    /// A diagnostic_id or attempt_id, or any unique beginning of one
    id: String,
    #[command(flatten)]
    store: StoreOptions,
}

impl Explain {
    pub fn execute(self, output: Output) -> Result<Exit> {
        let diagnosis = Diagnosis::of(&self.store.open()?, &self.id)?;
        output.print(|| diagnosis.to_json(), || terminal::diagnosis(&diagnosis))?;
        Ok(Exit::Success)
    }
}
