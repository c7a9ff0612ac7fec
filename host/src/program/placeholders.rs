//! `{NAME}` inside a program's arguments.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::manifest::{Form, Implementation};

/// Each piece of text, with the name in the braces that follow it.
fn pieces(argument: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    argument.split_inclusive('}').map(|piece| {
        match piece.strip_suffix('}').and_then(|piece| piece.rsplit_once('{')) {
            Some((text, name)) => (text, Some(name)),
            None => (piece, None),
        }
    })
}

pub fn named(arguments: &[String]) -> Vec<String> {
    arguments
        .iter()
        .flat_map(|argument| pieces(argument))
        .filter_map(|(_, name)| Some(name?.to_owned()))
        .collect()
}

/// One pass, so that a value is never taken for a placeholder. Braces around anything that has
/// no value stay, as in `awk '{print}'`.
pub fn fill<'a>(
    argument: &str,
    values_of: impl Fn(&str) -> Vec<&'a Value>,
) -> Result<String, String> {
    let mut filled = String::new();
    for (text, name) in pieces(argument) {
        filled += text;
        let Some(name) = name else { continue };
        match values_of(name)[..] {
            [] => filled += &format!("{{{name}}}"),
            [Value::String(text)] => filled += text,
            [value] => filled += &value.to_string(),
            _ => {
                return Err(format!(
                    "`{{{name}}}` could stand for more than one value; rename a parameter"
                ));
            }
        }
    }
    Ok(filled)
}

/// Each argument of a `program` that takes text from a parameter, as each configuration has it.
pub fn filled(implementation: &Implementation) -> BTreeSet<String> {
    let Form::Program(program) = &implementation.worker.form else { return BTreeSet::new() };
    let mut filled = BTreeSet::new();
    for parameters in implementation.parameters.iter() {
        let text = |name: &str| Vec::from_iter(parameters.get(name).filter(|it| it.is_string()));
        let arguments = program.arguments.iter().chain(program.setup.iter().flatten());
        filled.extend(
            arguments
                .filter(|argument| argument.contains('{'))
                .filter_map(|argument| fill(argument, text).ok()),
        );
    }
    filled
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_are_filled_in_once_and_other_braces_stay() {
        let values = json!({"a": "{b}", "b": 0.5});
        let filled = fill("-{a}{print {b}}}{", |name| values.get(name).into_iter().collect());
        assert_eq!(filled.unwrap(), "-{b}{print 0.5}}{");
    }
}
