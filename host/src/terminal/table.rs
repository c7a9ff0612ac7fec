//! Columns that line up.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use super::{DIM, printable, width};
use crate::results::Cells;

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

    /// Gives up columns of intervals, from the right, until it fits or only one is left.
    pub fn fitted(cells: Cells) -> Self {
        let mut table = Self::new(cells.columns.iter().map(|it| (&it.heading, it.is_figure)));
        cells.rows.into_iter().for_each(|row| table.push(row));
        let intervals: Vec<_> =
            (0..cells.columns.len()).filter(|&at| cells.columns[at].is_interval).collect();
        for &column in intervals.iter().skip(1).rev() {
            if table.widths().iter().map(|(_, width)| width + 2).sum::<usize>() > width() {
                table.rows.iter_mut().for_each(|row| row[column].clear());
            }
        }
        table
    }

    /// Each column that has any content, with its width.
    fn widths(&self) -> Vec<(usize, usize)> {
        let width = |column: usize| self.rows.iter().map(|row| row[column].width()).max();
        (0..self.is_figure.len())
            .filter(|&column| self.rows[1..].iter().any(|row| !row[column].is_empty()))
            .map(|column| (column, width(column).unwrap_or(0).min(WIDEST)))
            .collect()
    }

    pub fn push(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().map(printable).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths = self.widths();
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
