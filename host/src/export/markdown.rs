//! The summary, or what `compare` found, as GitHub's Markdown.

use std::io::{self, Write};
use std::sync::LazyLock;

use regex::Regex;

use crate::compare::Comparison;
use crate::results::{Cells, Group, legend};
use crate::terminal::printable;

pub fn write(groups: &[Group], mut to: impl Write) -> io::Result<()> {
    for group in groups {
        writeln!(to, "{}", table(&group.cells()))?;
        for sentence in super::sentences(group) {
            writeln!(to, "{}\n", escape(sentence))?;
        }
    }
    writeln!(to, "{}", escape(&legend(groups)))
}

/// The verdict comes first, for those who read no further.
pub fn comparison(comparison: &Comparison) -> String {
    let mut blocks = vec![format!("**{}**\n", escape(&comparison.sentence))];
    blocks.extend(comparison.notes.iter().map(|note| format!("> {note}\n")));
    blocks.extend(comparison.tables().iter().map(table));
    blocks.join("\n")
}

fn table(table: &Cells) -> String {
    let columns = || table.columns.iter();
    let mut text = format!("### {}\n\n", escape(&table.title));
    text += &line(columns().map(|column| escape(&column.heading)));
    text += &line(columns().map(|it| if it.is_figure { "--:" } else { "---" }.to_owned()));
    text.extend(table.rows.iter().map(|row| line(row.iter().map(|cell| escape(cell)))));
    text
}

fn line(cells: impl Iterator<Item = String>) -> String {
    format!("| {} |\n", cells.collect::<Vec<_>>().join(" | "))
}

/// What GitHub turns into a mention, a reference, a link or an emoji. It does so after it has read
/// the Markdown, so a backslash does not prevent it. A code span does.
static LIVE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"(?i-u)(?:@[\w/-]+|#\d+|\bgh-\d+|:[a-z+-][\w+-]*:|(?:[a-z]+://|\bwww\.)[\w./-]*)+";
    Regex::new(pattern).expect("the pattern is valid")
});

/// A sentence may begin with a name, so what would begin a list is escaped too.
fn escape(text: &str) -> String {
    let text = printable(text);
    let text = text.trim_start();
    let first_word = text.split(' ').next().unwrap_or_default();
    let begins_list = matches!(
        first_word.trim_start_matches(|c: char| c.is_ascii_digit()),
        "-" | "+" | "." | ")"
    );
    let live: Vec<_> = LIVE.find_iter(text).map(|found| found.range()).collect();
    let mut escaped = String::new();
    for (at, character) in text.char_indices() {
        if let Some(span) = live.iter().find(|span| span.contains(&at)) {
            escaped.extend((at == span.start).then(|| format!("`{}`", &text[span.clone()])));
            continue;
        }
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
