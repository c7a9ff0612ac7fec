//! `metewand export`

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use super::destination::write_whole;
use super::exit::{Exit, WrongUsage};
use super::options::{StoreOptions, unless_reader_left};
use crate::export::Format;
use crate::results::{remarks, unfinished};
use crate::store::Store;
use crate::terminal;

/// Write the rows of the manifest as last run, or their summary table
#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    store: StoreOptions,
    /// [default: by the extension of --to, or jsonl]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The file to write [default: standard output]
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
}

impl Export {
    pub fn execute(self) -> Result<Exit> {
        let (format, store) = (self.format()?, self.store.open()?);
        warn_of_caveats(&store)?;
        unless_reader_left(match &self.to {
            Some(path) => write_whole(path, &store, &self.store.manifest(), |file| {
                write(format, &store, file.try_clone()?)
            }),
            None => write(format, &store, io::stdout()),
        })?;
        Ok(Exit::Success)
    }

    fn format(&self) -> Result<Format, WrongUsage> {
        match (self.format, self.to.as_deref().and_then(Path::extension)) {
            (Some(format), _) => Ok(format),
            (None, None) => Ok(Format::Jsonl),
            (None, Some(extension)) => extension.to_str().and_then(Format::of_extension).ok_or_else(|| {
                WrongUsage(format!(
                    "no format has the extension `.{}`. Use .jsonl, .csv, .parquet, .md or .tex, or give --format",
                    extension.display()
                ))
            }),
        }
    }
}

/// Says on standard error why the results may not be the ones that the user expects.
pub fn warn_of_caveats(store: &Store) -> Result<()> {
    remarks(store, unfinished(store)?)?.iter().for_each(|remark| terminal::warn(remark));
    Ok(())
}

fn write(format: Format, store: &Store, to: impl Write + IsTerminal + Send) -> Result<()> {
    let is_terminal = to.is_terminal();
    if is_terminal && format == Format::Parquet {
        let remedy = "Parquet is not for a terminal. Give --to FILE, or redirect the output";
        return Err(WrongUsage(remedy.to_owned()).into());
    }
    let mut to = BufWriter::with_capacity(1 << 16, to);
    format.write(store, &mut to, is_terminal)?;
    Ok(to.flush()?)
}
