//! `metewand clean`

use anyhow::Result;
use bytesize::ByteSize;
use clap::Args;

use super::exit::{Exit, WrongUsage};
use super::options::{Output, StoreOptions};
use crate::store::Store;

/// Drop earlier runs, and all else that no current result needs
#[derive(Args)]
pub struct Clean {
    #[command(flatten)]
    store: StoreOptions,
}

impl Clean {
    pub fn execute(self, output: Output) -> Result<Exit> {
        if self.store.run.is_some() {
            return Err(WrongUsage(
                "`clean` drops all earlier runs, so it takes no --run".to_owned(),
            )
            .into());
        }
        self.store.open()?.last_run()?;
        let store = Store::create(&self.store.dir())?;
        if crate::slurm::has_submission(store.dir()) || !store.knows_what_is_current()? {
            let message = "it is not known which results are current: the last run did not finish, Slurm tasks are still out, or a merge has replaced its plan\nFinish a run first.";
            return Err(WrongUsage(message.to_owned()).into());
        }
        let cleaned = store.clean()?;
        output.print(
            || &cleaned,
            || {
                format!(
                    "dropped {} attempts and freed {}\n",
                    cleaned.attempts_dropped,
                    ByteSize(cleaned.bytes_freed)
                )
            },
        )?;
        Ok(Exit::Success)
    }
}
