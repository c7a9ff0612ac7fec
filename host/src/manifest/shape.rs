//! Checks a document's keys and types against the JSON Schema of [`Manifest`], which finds all
//! such mistakes at once, and words them for someone who writes TOML.

use jsonschema::error::{TypeKind, ValidationErrorKind};
use jsonschema::{JsonType, ValidationError};
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::Value;

use super::syntax::Manifest;
use super::{Document, Key, Mistake, WrongManifest, nearest};

pub fn json_schema() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<Manifest>().to_value()
}

/// A value of the wrong shape is set aside, so that the rest can still be looked at. Only if
/// that leaves no manifest at all is it refused here.
pub fn check(document: &Document) -> Result<(Manifest, Vec<Mistake>), WrongManifest> {
    let schema = json_schema();
    let validator = jsonschema::draft7::new(&schema).expect("the manifest's own schema is valid");
    let mistakes: Vec<_> =
        validator.iter_errors(&document.value).flat_map(|error| reword(&error, &schema)).collect();
    let mut rest = document.value.clone();
    mistakes.iter().for_each(|mistake| set_aside(&mut rest, mistake.key.parts()));
    match Manifest::deserialize(&rest) {
        Ok(manifest) => Ok((manifest, mistakes)),
        Err(error) => {
            document.refuse_any(mistakes)?;
            Err(document.refuse(&Key::default().mistake(error.to_string())))
        }
    }
}

/// A list goes as a whole.
fn set_aside(value: &mut Value, key: &[String]) {
    let (Value::Object(table), [name, rest @ ..]) = (value, key) else { return };
    match table.get_mut(name) {
        Some(inner @ Value::Object(_)) if !rest.is_empty() => set_aside(inner, rest),
        _ => drop(table.remove(name)),
    }
}

fn reword(error: &ValidationError, schema: &Value) -> Vec<Mistake> {
    let key: Key = error
        .instance_path()
        .as_str()
        .split('/')
        .skip(1)
        .map(|part| part.replace("~1", "/").replace("~0", "~"))
        .collect();
    let table = if key.parts().is_empty() { "the manifest".to_owned() } else { format!("[{key}]") };
    let mistake = match error.kind() {
        ValidationErrorKind::AdditionalProperties { unexpected } => {
            let known = error
                .schema_path()
                .as_str()
                .rsplit_once('/')
                .and_then(|(owner, _)| schema.pointer(owner)?["properties"].as_object());
            let unknown = |name: &String| {
                let hint =
                    nearest(name, known.into_iter().flatten().map(|(name, _)| name.as_str()));
                key.join(name)
                    .mistake(format!("unknown key `{name}` in {table}"))
                    .hint(hint)
                    .in_name()
            };
            return unexpected.iter().map(unknown).collect();
        }
        ValidationErrorKind::Required { property } => key
            .mistake(format!("{table} needs `{}`", property.as_str().unwrap_or_default()))
            .in_name(),
        ValidationErrorKind::Type { kind } => {
            let wanted: Vec<_> = match kind {
                TypeKind::Single(one) => vec![*one],
                TypeKind::Multiple(several) => several.iter().collect(),
            };
            let words: Vec<_> = wanted.iter().filter_map(|wanted| in_words(*wanted)).collect();
            let mistake = key.mistake(format!("`{key}` must be {}", words.join(" or ")));
            match error.instance().as_ref() {
                Value::String(text) if wanted.contains(&JsonType::Array) && text.contains(' ') => {
                    mistake
                        .hint(format!("such as {:?}", text.split_whitespace().collect::<Vec<_>>()))
                }
                value if wanted.contains(&JsonType::Array) && !value.is_object() => {
                    mistake.hint(format!("such as [{value}]"))
                }
                Value::Number(_) | Value::Bool(_) if wanted.contains(&JsonType::String) => mistake
                    .hint(if key.parts().last().is_some_and(|name| name.contains("time")) {
                        "give it a unit, such as \"90s\""
                    } else {
                        if key.parts().last().is_some_and(|name| name == "memory") {
                            "give it a unit, such as \"4GiB\""
                        } else {
                            "put it in quotes"
                        }
                    }),
                _ => mistake,
            }
        }
        ValidationErrorKind::Enum { options } => {
            let known = options.as_array().into_iter().flatten().filter_map(Value::as_str);
            key.mistake(format!("`{key}` cannot be {}", error.instance()))
                .hint(nearest(error.instance().as_str().unwrap_or_default(), known))
        }
        ValidationErrorKind::Minimum { limit } => {
            key.mistake(format!("`{key}` must be at least {limit}"))
        }
        ValidationErrorKind::Maximum { limit } => {
            key.mistake(format!("`{key}` must be at most {limit}"))
        }
        ValidationErrorKind::MinItems { .. } => key.mistake(format!("`{key}` must not be empty")),
        _ => key.mistake(format!("`{key}`: {error}")),
    };
    vec![mistake]
}

fn in_words(wanted: JsonType) -> Option<&'static str> {
    match wanted {
        JsonType::Array => Some("a list"),
        JsonType::Boolean => Some("true or false"),
        JsonType::Integer => Some("a whole number"),
        JsonType::Number => Some("a number"),
        JsonType::Object => Some("a table"),
        JsonType::String => Some("a string"),
        JsonType::Null => None,
    }
}
