//! `{NAME}` inside a program's arguments.

use std::collections::BTreeSet;

use serde_json::Value;

use super::values::Spelled;
use super::{Form, Implementation, Key, Mistake, Problem, Program};

/// The placeholders that every program has.
const BUILT_IN: [&str; 6] = ["dataset", "dataset_dir", "result", "setup", "seed", "threads"];

/// Each piece of text, with the name in the braces that follow it.
fn pieces(argument: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    argument.split_inclusive('}').map(|piece| {
        match piece.strip_suffix('}').and_then(|piece| piece.rsplit_once('{')) {
            Some((text, name)) => (text, Some(name)),
            None => (piece, None),
        }
    })
}

/// Every name that stands in braces.
pub fn named<'a>(arguments: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let pieces = arguments.into_iter().flat_map(|argument| pieces(argument));
    pieces.filter_map(|(_, name)| Some(name?.to_owned())).collect()
}

/// One pass, so that a value is never taken for a placeholder. Braces around anything that has
/// no value stay, as in `awk '{print}'`.
pub fn fill<'a>(argument: &str, value_of: impl Fn(&str) -> Option<&'a Value>) -> String {
    let mut filled = String::new();
    for (text, name) in pieces(argument) {
        filled += text;
        let Some(name) = name else { continue };
        match value_of(name) {
            None => filled += &format!("{{{name}}}"),
            Some(Value::String(text)) => filled += text,
            Some(value) => filled += &Spelled(value).to_string(),
        }
    }
    filled
}

/// Each argument of a `program` that takes text from a parameter, as each configuration has it.
pub fn filled(implementation: &Implementation) -> BTreeSet<String> {
    let Form::Program(program) = &implementation.worker.form else { return BTreeSet::new() };
    let mut filled = BTreeSet::new();
    for parameters in implementation.parameters.iter() {
        let text = |name: &str| parameters.get(name).filter(|it| it.is_string());
        let templates = program.templates().filter(|argument| argument.contains('{'));
        filled.extend(templates.map(|argument| fill(argument, text)));
    }
    filled
}

/// The placeholders of `program` that would not get exactly one value on each of `problems`.
pub(super) fn check(
    program: &Program,
    implementation: &Implementation,
    problems: &[&Problem],
) -> Vec<Mistake> {
    let own = &implementation.parameters;
    let others = || BUILT_IN.into_iter().chain(implementation.curve_keys());
    let spaces = || problems.iter().map(|problem| &problem.parameters).chain([own]);
    let mut offered: BTreeSet<_> = spaces().flat_map(|it| it.names().into_keys()).collect();
    offered.extend(others());
    let unfilled = |name: &str, problem: &&Problem| {
        let spaces = [own, &problem.parameters];
        let having = spaces.iter().filter(|space| space.has(name)).count();
        match having + others().filter(|other| *other == name).count() {
            0 => Some(format!("has no value on the problem `{}`", problem.name)),
            1 if having == 0 || spaces.iter().any(|space| space.always_has(name)) => None,
            1 => Some("has no value in one of the `cases`".to_owned()),
            _ => Some("could stand for more than one value; rename a parameter".to_owned()),
        }
    };
    let mut mistakes = Vec::new();
    for (key, argument) in program.places(&own.key) {
        for (text, name) in pieces(argument) {
            let Some(name) = name else { continue };
            let wrong = |why: &str| key.mistake(format!("`{{{name}}}` {why}"));
            if offered.contains(name) {
                let why = problems.iter().find_map(|problem| unfilled(name, problem));
                mistakes.extend(why.map(|why| wrong(&why)));
            } else if !text.ends_with(['$', '{']) && !is_variable_of(argument, name) {
                let meant = offered.iter().find(|meant| is_near_miss(name, meant));
                mistakes.extend(meant.map(|meant| {
                    wrong("is no placeholder, so the program would get the braces")
                        .hint(format!(
                        "did you mean `{{{meant}}}`? If the braces are the program's own, write `{{{name} }}`"
                    ))
                }));
            }
        }
    }
    mistakes
}

/// Whether inline code also has `name` outside braces, as it does a variable of an f-string.
fn is_variable_of(code: &str, name: &str) -> bool {
    let is_apart = |c: char| !c.is_alphanumeric() && !"_{}".contains(c);
    code.split(is_apart).any(|word| word == name)
}

/// Only names count, so code such as `{print $1}` or `{seeds[0]}` is never a near miss.
fn is_near_miss(typed: &str, meant: &str) -> bool {
    let has_spaces = typed.trim() != typed;
    let typed = typed.trim().to_lowercase().replace('-', "_");
    let most_edits = match meant.len() {
        _ if has_spaces => 0,
        ..4 => 0,
        4..7 => 1,
        _ => 2,
    };
    typed.chars().all(|c| c.is_alphanumeric() || c == '_')
        && strsim::damerau_levenshtein(&typed, &meant.to_lowercase()) <= most_edits
}

/// A mistake if `text`, which stands where nothing is filled in, is a placeholder or `--x={NAME}`.
pub(super) fn check_absent(
    key: &Key,
    text: &str,
    is_parameter: impl Fn(&str) -> bool,
) -> Option<Mistake> {
    let value = text.split_once('=').filter(|_| text.starts_with('-')).map_or(text, |it| it.1);
    let name = value.strip_prefix('{')?.strip_suffix('}')?;
    (BUILT_IN.contains(&name) || is_parameter(name)).then(|| {
        key.mistake(format!("`{{{name}}}` would not be filled in here")).hint(
            "only the arguments of a `program` have placeholders; `env NAME={value} …` sets a variable there",
        )
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_are_filled_in_once_and_other_braces_stay() {
        let values = json!({"a": "{b}", "b": 0.5});
        let filled = fill("-{a}{print {b}}}{", |name| values.get(name));
        assert_eq!(filled, "-{b}{print 0.5}}{");
    }
}
