//! Keeps text from users and workers from steering a terminal, or reordering what a reader sees.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Whether it is a control character, sets the direction of text, or takes no room. The joiners
/// U+200C and U+200D stay, since Persian and emoji need them.
fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// One line of text that cannot steer a terminal.
pub fn printable(text: impl ToString) -> String {
    printable_lines(&text.to_string().replace('\t', "    ")).replace('\n', r"\n")
}

/// The text with its lines and tabs, and each other unprintable character spelt as in Rust.
pub fn printable_lines(text: &str) -> Cow<'_, str> {
    escaped(text, |character| character.escape_default().to_string())
}

/// The same JSON value, with each unprintable character as an escape.
pub fn printable_json(json: &str) -> Cow<'_, str> {
    escaped(json, |character| format!(r"\u{:04x}", u32::from(character)))
}

/// As [`printable_lines`], for a whole message in which colours have been set.
pub fn printable_styled(text: &str) -> Cow<'_, str> {
    static STYLE_OR_NON_ASCII: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\x1b\[[0-9;]*m)|[^ -~]").expect("the pattern is valid"));
    STYLE_OR_NON_ASCII.replace_all(text, |found: &Captures| match found.get(1) {
        Some(style) => style.as_str().to_owned(),
        None => printable_lines(&found[0]).into_owned(),
    })
}

fn escaped(text: &str, escape: fn(char) -> String) -> Cow<'_, str> {
    let needs_escape = |character| is_unprintable(character) && !matches!(character, '\n' | '\t');
    if !text.contains(needs_escape) {
        return text.into();
    }
    text.chars().map(|it| if needs_escape(it) { escape(it) } else { it.into() }).collect()
}
