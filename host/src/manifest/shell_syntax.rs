//! Arguments that only a shell would understand. Commands run without one, so a program would get
//! `<` as a word, read nothing, and might still succeed.

use std::sync::LazyLock;

use regex::Regex;

use super::{Key, Mistake};

/// Other arguments that begin with an operator, such as `>chr1` and `</a>`, may well be patterns.
static OPERATOR: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)^(
        \|[|&]? | &&? | ; | <<<?
        # A redirection: alone, or joined to a placeholder, a path, a file's name or a descriptor.
        | [0-9&]?(<|>>?) (\ ?(\{\w+\}[^>]* | /[^>]+ | [\w./-]+\.[a-z]{1,5}) | &[0-9])?
        # A pipe joined to a command, or the rest of a command line after a placeholder.
        | \|\ ?[a-z][\w\ -]* | \{\w+\}\ +(\||>>?)\ +[a-z/{].*
    )$";
    Regex::new(pattern).expect("the pattern is valid")
});

/// The arguments at `key`, in which an operator in braces, as in `{<}`, stands for itself.
pub(super) fn arguments(key: &Key, written: &[String], mistakes: &mut Vec<Mistake>) -> Vec<String> {
    let ends_find = written.iter().any(|word| word.starts_with("-exec"));
    let argument = |(at, word): (usize, &String)| {
        if OPERATOR.is_match(word) && !(word == ";" && ends_find) {
            let is_program = key.parts().last().is_some_and(|name| name == "program");
            let remedy = match word.chars().next() {
                Some('<') if is_program => "give the file as `stdin = \"{dataset}\"`",
                Some('>') if is_program => "leave it out, as the evaluator gets `stdout`",
                _ => "start a shell, as in [\"sh\", \"-c\", \"first | second\"]",
            };
            mistakes.push(
                key.join(at)
                    .mistake(format!("`{word}` is shell syntax, and there is no shell"))
                    .hint(format!("{remedy}; to pass this very text, write \"{{{word}}}\"")),
            );
        }
        let inner = word.strip_prefix('{').and_then(|word| word.strip_suffix('}'));
        inner.filter(|inner| OPERATOR.is_match(inner)).unwrap_or(word).to_owned()
    };
    written.iter().enumerate().map(argument).collect()
}
