//! `metewand export`

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};

use super::Exit;
use super::options::{StoreOptions, unless_reader_left};
use crate::results::Row;

/// Write one row for each attempt of the manifest as last run
#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    store: StoreOptions,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// The file to write [default: standard output]
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    /// One JSON object on each line
    #[default]
    Jsonl,
}

impl Export {
    pub fn execute(self) -> Result<Exit> {
        let store = self.store.open()?;
        let destination: Box<dyn Write> = match &self.to {
            Some(path) => Box::new(
                File::create(path).with_context(|| format!("cannot write {}", path.display()))?,
            ),
            None => Box::new(std::io::stdout().lock()),
        };
        let mut destination = BufWriter::with_capacity(1 << 16, destination);
        let written = store.visit(|series, stored| match self.format {
            Format::Jsonl => Row::all(series, &stored).try_for_each(|row| {
                serde_json::to_writer(&mut destination, &row).map_err(std::io::Error::from)?;
                Ok(destination.write_all(b"\n")?)
            }),
        });
        unless_reader_left(written.and_then(|()| Ok(destination.flush()?)))?;
        Ok(Exit::Success)
    }
}
