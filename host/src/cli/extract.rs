//! `metewand extract`

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use serde_json::json;

use super::exit::{Exit, WrongUsage};
use super::options::{Output, StoreOptions};
use crate::results::Diagnosis;
use crate::terminal::printable;

/// Write the files of an attempt's result to a folder
#[derive(Args)]
pub struct Extract {
    /// An attempt_id, or any unique beginning of one
    id: String,
    #[command(flatten)]
    store: StoreOptions,
    /// The folder. No file in it is overwritten
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
    /// Which point of a curve, from 0 [default: the last]
    #[arg(long)]
    point: Option<usize>,
}

impl Extract {
    pub fn execute(self, output: Output) -> Result<Exit> {
        let store = self.store.open()?;
        let attempt = Diagnosis::of(&store, &self.id)?.stored.attempt;
        let (count, kept) = (attempt.points.len(), attempt.points_with_files().len());
        let point = self.point.unwrap_or(count.saturating_sub(1));
        ensure!(point < count, WrongUsage(format!("that attempt has {count} judged results")));
        if point < count - kept {
            let (setting, remedy) = if kept == 0 { ("none", "\"last\" or ") } else { ("last", "") };
            bail!(WrongUsage(format!(
                "the files of point {point} were not kept, because of `keep_results = \"{setting}\"`\nSet `keep_results` in [run] to {remedy}\"all\", and run again."
            )));
        }
        let files = store.result_files(&attempt.points[point].result)?;
        let paths: Vec<_> = files.keys().map(|name| self.to.join(name)).collect();
        if let Some(taken) = paths.iter().find(|path| path.symlink_metadata().is_ok()) {
            return Err(WrongUsage(format!(
                "{} already exists; nothing was written",
                taken.display()
            ))
            .into());
        }
        store.check_out(&files, &self.to)?;
        output.print(
            || json!({"written": paths}),
            || paths.iter().map(|path| printable(path.display()) + "\n").collect(),
        )?;
        Ok(Exit::Success)
    }
}
