//! `metewand clean`

use anyhow::Result;
use bytesize::ByteSize;
use clap::Args;

use super::exit::{Exit, WrongUsage};
use super::options::{Output, StoreOptions};
use crate::manifest::KeepResults;
use crate::results::current_benchmark;
use crate::store::Store;
use crate::terminal;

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
        let store = Store::open_as_writer(&self.store.dir())?;
        let benchmark = store.last_run().ok().and_then(|(run, ..)| current_benchmark(&store, &run));
        let keep =
            benchmark.filter(|(_, mistakes)| mistakes.is_empty()).map(|(it, _)| it.keep_results);
        if keep.is_none() {
            terminal::say(
                "all files of current results are kept, since the manifest is missing or has mistakes, which `metewand check` shows",
            );
        }
        let submission = crate::slurm::submission_folder(store.dir());
        let cleaned = store.clean(keep.unwrap_or(KeepResults::All), &submission)?;
        if !cleaned.is_complete {
            terminal::say(
                "attempts that are not yet replaced, or that the next run may need, are kept, since the last run did not finish, Slurm tasks are still out, or a merge has replaced the plan",
            );
        }
        if !cleaned.is_compacted {
            terminal::warn(
                "there is no room to compact the database, which needs up to twice the room of what stays in it, on its disk and in TMPDIR. No current result is lost. To free more, make that room or move the output directory, and clean again",
            );
        }
        let (attempts, bytes) = (cleaned.attempts_dropped, ByteSize(cleaned.bytes_freed));
        output.print(|| &cleaned, || format!("dropped {attempts} attempts and freed {bytes}\n"))?;
        Ok(Exit::Success)
    }
}
