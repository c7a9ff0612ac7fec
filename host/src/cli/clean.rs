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
        if !store.last_run()?.1 {
            return Err(WrongUsage("the last run did not finish, so it is not known which results are current\nFinish it first.".to_owned()).into());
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
