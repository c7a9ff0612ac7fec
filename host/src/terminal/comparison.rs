//! What `compare` found.

use super::{BOLD, RED, Table, note, printable, wrapped};
use crate::compare::Comparison;

pub fn comparison(comparison: &Comparison) -> String {
    let mut text = String::new();
    for cells in comparison.tables() {
        text += &format!("{BOLD}{}{BOLD:#}\n", printable(&cells.title));
        text += &format!("{}\n", Table::fitted(cells));
    }
    text.extend(comparison.notes.iter().map(|it| note(it)));
    let style = if comparison.passed { BOLD } else { RED };
    format!("{text}{style}{}{style:#}\n", wrapped(&comparison.sentence, "").trim_end())
}
