//! Columns that line up.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use super::{DIM, printable};

/// A longer cell is printed in full, but does not widen the other rows.
const WIDEST: usize = 60;

pub struct Table {
    /// The headings are the first row.
    rows: Vec<Vec<String>>,
    is_figure: Vec<bool>,
}

impl Table {
    /// Each heading, and whether its column holds figures, which align to the right.
    pub fn new<T: ToString>(columns: impl IntoIterator<Item = (T, bool)>) -> Self {
        let (headings, is_figure) =
            columns.into_iter().map(|(heading, is_figure)| (printable(heading), is_figure)).unzip();
        Self { rows: vec![headings], is_figure }
    }

    pub fn push(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().map(printable).collect());
    }
}

/// A column without any content is left out.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = (0..self.is_figure.len())
            .filter(|&column| self.rows[1..].iter().any(|row| !row[column].is_empty()));
        let widths: Vec<_> = shown
            .map(|column| {
                (
                    column,
                    self.rows.iter().map(|row| row[column].width()).max().unwrap_or(0).min(WIDEST),
                )
            })
            .collect();
        for (number, row) in self.rows.iter().enumerate() {
            let mut line = String::new();
            for &(column, width) in &widths {
                let (cell, gap) =
                    (&row[column], " ".repeat(width.saturating_sub(row[column].width())));
                line += &if self.is_figure[column] {
                    format!("  {gap}{cell}")
                } else {
                    format!("  {cell}{gap}")
                };
            }
            let style = if number == 0 { DIM } else { anstyle::Style::new() };
            writeln!(f, "{style}{}{style:#}", line.trim_end())?;
        }
        Ok(())
    }
}
