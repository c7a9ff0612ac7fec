//! The results in other programs' formats, one file for each.

mod cell;
mod columns;
mod csv;
mod jsonl;
mod parquet;

use std::io::Write;

use anyhow::Result;

use crate::results::Row;
use crate::store::Store;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// The rows, one JSON object on each line
    Jsonl,
    /// The rows, with objects flattened into columns
    Csv,
    /// The same columns, with their types
    Parquet,
}

impl Format {
    pub fn of_extension(extension: &str) -> Option<Self> {
        match extension.to_ascii_lowercase().as_str() {
            "jsonl" | "ndjson" => Some(Self::Jsonl),
            "csv" => Some(Self::Csv),
            "parquet" => Some(Self::Parquet),
            _ => None,
        }
    }

    pub fn write(self, store: &Store, to: impl Write + Send, is_terminal: bool) -> Result<()> {
        match self {
            Self::Jsonl => jsonl::write(store, to),
            Self::Csv => csv::write(store, to, is_terminal),
            Self::Parquet => parquet::write(store, to),
        }
    }
}

fn each_row(store: &Store, mut visitor: impl FnMut(&Row) -> Result<()>) -> Result<()> {
    store.visit(|series, stored| Row::all(series, &stored).try_for_each(|row| visitor(&row)))
}
