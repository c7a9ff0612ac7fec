//! Output for people. Text from users and workers passes through [`printable`] on its way.

mod comparison;
mod diagnosis;
mod forecast;
mod progress;
mod summary;
mod table;
mod tally;
mod text;
mod watch;

use std::io::Write;

pub use comparison::comparison;
pub use diagnosis::diagnosis;
pub use forecast::forecast;
pub use progress::Progress;
pub use summary::summary;
pub use table::Table;
pub use tally::tally;
pub use text::{printable, printable_json, printable_lines, printable_styled};
pub use watch::Watch;

const WIDEST_PARAGRAPH: usize = 110;

const BOLD: anstyle::Style = anstyle::Style::new().bold();
const DIM: anstyle::Style = anstyle::Style::new().dimmed();
const RED: anstyle::Style = anstyle::AnsiColor::Red.on_default().bold();
const YELLOW: anstyle::Style = anstyle::AnsiColor::Yellow.on_default().bold();

/// The columns that tables and paragraphs try to keep within. A file has room for all.
fn width() -> usize {
    console::Term::stdout().size_checked().map_or(usize::MAX, |(_, columns)| columns.into())
}

/// The lines of `text`, each printable and after `indent`.
fn indented(text: &str, indent: &str) -> String {
    text.lines().map(|line| format!("{indent}{}\n", printable(line))).collect()
}

/// A printable paragraph, broken between words, with each line after `indent`.
fn wrapped(text: &str, indent: &str) -> String {
    let options =
        textwrap::Options::new(width().min(WIDEST_PARAGRAPH).saturating_sub(indent.len()))
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
    indented(&textwrap::fill(&printable(text), options), indent)
}

fn note(text: &str) -> String {
    format!("{YELLOW}note{YELLOW:#}: {}", wrapped(text, "      ").trim_start())
}

/// Writes a line to standard error. A closed one must not end a run.
pub fn say(line: impl std::fmt::Display) {
    let _ = writeln!(anstream::stderr(), "{}", printable_styled(&line.to_string()));
}

pub fn error(message: &str) {
    say(format!("{RED}error{RED:#}: {}", indented(message, "").trim_end()));
}

pub fn warn(message: &str) {
    say(format!("{YELLOW}warning{YELLOW:#}: {}", indented(message, "").trim_end()));
}
