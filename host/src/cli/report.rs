//! `metewand report`

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;

use super::destination::write_whole;
use super::exit::{Exit, WrongUsage};
use super::options::{Output, StoreOptions};
use crate::report;
use crate::terminal::printable;

const DEFAULT_FILE: &str = "report.html";

/// Write the comparison, with its plots, as one HTML file that works offline
#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    store: StoreOptions,
    /// The file to write [default: report.html, unless that is something other than a report]
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
    /// Keep the names of hosts and users, and whole paths in home folders
    #[arg(long)]
    include_private: bool,
}

impl Report {
    pub fn execute(self, output: Output) -> Result<Exit> {
        let path = self.to.as_deref().unwrap_or(Path::new(DEFAULT_FILE));
        ensure!(
            self.to.is_some() || !path.is_symlink() && !path.exists() || is_report(path),
            WrongUsage(format!(
                "{DEFAULT_FILE} is there already, and is not an earlier report\nName another file with --to, or replace this one with `--to {DEFAULT_FILE}`."
            ))
        );
        let store = self.store.open()?;
        super::export::warn_of_caveats(&store)?;
        write_whole(path, &store, &self.store.manifest(), |mut file| {
            Ok(file.write_all(report::html(&store, self.include_private)?.as_bytes())?)
        })?;
        let shown = path.display();
        output.print(
            || json!({"report": shown.to_string()}),
            || format!("Wrote {}\n", printable(&shown)),
        )?;
        Ok(Exit::Success)
    }
}

fn is_report(path: &Path) -> bool {
    let mut opening = [0; report::OPENING.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut opening)).is_ok()
        && opening == report::OPENING.as_bytes()
}
