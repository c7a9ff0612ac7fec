//! The summary as GitHub's Markdown.

use std::io::{self, Write};

use crate::results::{Group, legend};
use crate::terminal::printable;

pub fn write(groups: &[Group], mut to: impl Write) -> io::Result<()> {
    for group in groups {
        let table = group.cells();
        writeln!(to, "### {}\n", escape(&table.title))?;
        line(&mut to, table.columns.iter().map(|column| escape(&column.heading)))?;
        line(
            &mut to,
            table
                .columns
                .iter()
                .map(|column| if column.is_figure { "--:" } else { "---" }.to_owned()),
        )?;
        for row in &table.rows {
            line(&mut to, row.iter().map(|cell| escape(cell)))?;
        }
        for sentence in super::sentences(group) {
            writeln!(to, "\n{}", escape(sentence))?;
        }
        writeln!(to)?;
    }
    writeln!(to, "{}", escape(&legend(groups)))
}

fn line(to: &mut impl Write, cells: impl Iterator<Item = String>) -> io::Result<()> {
    writeln!(to, "| {} |", cells.collect::<Vec<_>>().join(" | "))
}

/// A sentence may begin with a name, so what would begin a list is escaped too.
fn escape(text: &str) -> String {
    let text = printable(text);
    let text = text.trim_start();
    let first_word = text.split(' ').next().unwrap_or_default();
    let begins_list = matches!(
        first_word.trim_start_matches(|c: char| c.is_ascii_digit()),
        "-" | "+" | "." | ")"
    );
    let mut escaped = String::new();
    for (at, character) in text.char_indices() {
        if r"\`*_[]<>|&~#$".contains(character) || (begins_list && at + 1 == first_word.len()) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::escape;

    #[test]
    fn a_name_begins_no_list() {
        for (text, escaped) in
            [("- a", r"\- a"), ("12. a", r"12\. a"), ("1.5 ms", "1.5 ms"), ("-3", "-3")]
        {
            assert_eq!(escape(text), escaped);
        }
    }
}
