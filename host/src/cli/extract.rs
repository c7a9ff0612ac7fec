//! `metewand extract`

use std::path::PathBuf;

use anyhow::Result;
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
        let points = Diagnosis::of(&store, &self.id)?.stored.attempt.points;
        let point = self.point.map_or(points.last(), |point| points.get(point));
        let files = store.result_files(
            &point
                .ok_or_else(|| {
                    WrongUsage(format!("that attempt has {} judged results", points.len()))
                })?
                .result,
        )?;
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
