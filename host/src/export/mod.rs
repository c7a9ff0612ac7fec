//! The results in other programs' formats, one file for each.

mod cell;
mod columns;
mod csv;
mod jsonl;
mod latex;
mod markdown;
mod parquet;

use std::io::Write;

use anyhow::Result;

pub use markdown::comparison;

use crate::results::{Group, Row, Summary, Tally, staleness};
use crate::store::Store;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// The rows, one JSON object on each line
    Jsonl,
    /// The rows, with objects flattened into columns
    Csv,
    /// The same columns, with their types
    Parquet,
    /// The summary table
    Markdown,
    /// The summary table, for a document that uses booktabs
    Latex,
}

impl Format {
    pub fn of_extension(extension: &str) -> Option<Self> {
        match extension.to_ascii_lowercase().as_str() {
            "jsonl" | "ndjson" => Some(Self::Jsonl),
            "csv" => Some(Self::Csv),
            "parquet" => Some(Self::Parquet),
            "md" => Some(Self::Markdown),
            "tex" => Some(Self::Latex),
            _ => None,
        }
    }

    pub fn write(self, store: &Store, to: impl Write + Send, is_terminal: bool) -> Result<()> {
        match self {
            Self::Jsonl => jsonl::write(store, to),
            Self::Csv => csv::write(store, to, is_terminal),
            Self::Parquet => parquet::write(store, to),
            Self::Markdown => Ok(markdown::write(&groups(store)?, to)?),
            Self::Latex => Ok(latex::write(&groups(store)?, to)?),
        }
    }
}

fn each_row(store: &Store, mut visitor: impl FnMut(&Row) -> Result<()>) -> Result<()> {
    store.visit(|series, stored| Row::all(series, &stored).try_for_each(|row| visitor(&row)))
}

fn groups(store: &Store) -> Result<Vec<Group>> {
    let (mut tally, mut summary) = (Tally::begin(store)?, Summary::default());
    store.visit(|series, stored| {
        tally.counts.done.add(stored.attempt.outcome.status());
        summary.add(series, &stored);
        Ok(())
    })?;
    let (mut groups, caveats) = (summary.finish(), [tally.caveat(), staleness(store)?]);
    groups.iter_mut().for_each(|group| group.notes.extend(caveats.iter().flatten().cloned()));
    Ok(groups)
}

/// What is said below a group's table.
fn sentences(group: &Group) -> impl Iterator<Item = &String> {
    [&group.conclusion.sentence].into_iter().chain(&group.notes)
}
