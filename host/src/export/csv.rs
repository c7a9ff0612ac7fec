//! Comma-separated values, quoted as in RFC 4180.

use std::io::{self, Write};

use anyhow::Result;

use super::cell::Cell;
use super::columns::Columns;
use crate::store::Store;
use crate::terminal::printable;

pub fn write(store: &Store, mut to: impl Write, is_terminal: bool) -> Result<()> {
    let mut columns = Columns::of(store)?;
    let mut write = |fields_left: usize, text: &str| match is_terminal {
        true => field(&mut to, fields_left, &printable(text)),
        false => field(&mut to, fields_left, text),
    };
    let count = columns.list.len();
    for (position, column) in columns.list.iter().enumerate() {
        write(count - position, &column.name)?;
    }
    let mut text = String::new();
    super::each_row(store, |row| {
        for (position, (cell, column)) in
            columns.cells(row).into_iter().zip(&columns.list).enumerate()
        {
            text.clear();
            if let Some(cell) = cell {
                cell.spell(column.kind, &mut text)?;
                if matches!(cell, Cell::Text(_)) && needs_apostrophe(&text) {
                    text.insert(0, '\'');
                }
            }
            write(count - position, &text)?;
        }
        Ok(())
    })
}

/// A spreadsheet runs such text as a formula, quoted or not. Looking past apostrophes keeps the
/// added one distinct from the text's own.
fn needs_apostrophe(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
}

/// Some spreadsheets also split at semicolons and tabs, which would let a formula begin there.
fn field(to: &mut impl Write, fields_left: usize, text: &str) -> io::Result<()> {
    if text.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r' | b';' | b'\t')) {
        write!(to, "\"{}\"", text.replace('"', "\"\""))?;
    } else {
        to.write_all(text.as_bytes())?;
    }
    to.write_all(if fields_left == 1 { b"\n" } else { b"," })
}
