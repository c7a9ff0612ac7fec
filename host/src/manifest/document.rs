//! The manifest as a JSON value that remembers where in the text each part stood.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use metewand_protocol::json;
use serde_json::{Number, Value, json};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Key, Mistake, WrongManifest, values};

/// More mistakes than these would push the first ones off the screen.
const MOST_SHOWN: usize = 20;

#[derive(serde::Deserialize, serde::Serialize)]
pub struct Document {
    #[serde(skip)]
    pub path: PathBuf,
    #[serde(skip)]
    pub text: String,
    pub value: Value,
    #[serde(skip)]
    places: HashMap<Key, Place>,
    #[serde(skip)]
    overridden: Vec<Key>,
}

#[derive(Clone)]
struct Place {
    name: Range<usize>,
    value: Range<usize>,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self, WrongManifest> {
        let text = std::fs::read_to_string(path).map_err(|error| {
            let remedy = match error.kind() {
                std::io::ErrorKind::InvalidData => "Save it as UTF-8.",
                _ => "Name a manifest or its folder.",
            };
            WrongManifest(format!("error: cannot read {}: {error}\n{remedy}", path.display()))
        })?;
        Self::parse(path, text.trim_start_matches('\u{feff}'))
    }

    fn parse(path: &Path, text: &str) -> Result<Self, WrongManifest> {
        let mut document = Self {
            path: path.to_owned(),
            text: text.to_owned(),
            value: Value::Null,
            places: HashMap::new(),
            overridden: Vec::new(),
        };
        let table = DeTable::parse(text).map_err(|error| {
            let title = Level::ERROR.primary_title(error.message());
            render(&[document.at(title, error.span().unwrap_or_default(), None)])
        })?;
        let mut mistakes = Vec::new();
        let root = Spanned::new(0..0, DeValue::Table(table.into_inner()));
        document.value = document.convert(Key::default(), 0..0, &root, &mut mistakes);
        document.refuse_any(mistakes)?;
        Ok(document)
    }

    fn convert(
        &mut self,
        key: Key,
        name: Range<usize>,
        toml: &Spanned<DeValue>,
        mistakes: &mut Vec<Mistake>,
    ) -> Value {
        let number = |number: Option<Value>| {
            let too_large = |hint| key.mistake(format!("`{key}` is out of range")).hint(hint);
            if is_parameter(&key) {
                return number
                    .ok_or_else(|| too_large("it needs over 64 bits; write it as a string"));
            }
            // A setting such as `max_steps = 1e6` is the whole number that it equals.
            let setting = number.filter(|number| !values::is_beyond_protocol(number));
            setting
                .and_then(|number| json::to_value(&number).ok())
                .ok_or_else(|| too_large("it must be a number within ±(2^53 − 1)"))
        };
        let value = match toml.get_ref() {
            DeValue::String(text) => Ok(json!(text)),
            DeValue::Boolean(truth) => Ok(json!(truth)),
            DeValue::Integer(digits) => {
                let integer = i128::from_str_radix(digits.as_str(), digits.radix()).ok();
                number(integer.and_then(Number::from_i128).map(Value::Number))
            }
            DeValue::Float(digits) => {
                let fits = |float: &f64| !float.is_infinite() || digits.as_str().ends_with("inf");
                number(f64::from_str(digits.as_str()).ok().filter(fits).map(values::float))
            }
            DeValue::Datetime(_) => Err(key
                .mistake(format!("`{key}` is a date or a time, which JSON does not have"))
                .hint("put it in quotes")),
            DeValue::Table(entries) if is_parameter(&key) && spells_null(entries) => {
                Ok(Value::Null)
            }
            DeValue::Array(items) => Ok(items
                .iter()
                .enumerate()
                .map(|(index, item)| self.convert(key.join(index), item.span(), item, mistakes))
                .collect()),
            DeValue::Table(entries) => Ok(entries
                .iter()
                .map(|(name, item)| {
                    let value = self.convert(key.join(name.get_ref()), name.span(), item, mistakes);
                    (name.get_ref().to_string(), value)
                })
                .collect()),
        };
        self.places.insert(key, Place { name, value: toml.span() });
        value.unwrap_or_else(|mistake| {
            mistakes.push(mistake);
            Value::Null
        })
    }

    pub(super) fn apply(&mut self, overrides: &[Override]) -> Result<(), WrongManifest> {
        for Override { key, value, .. } in overrides {
            let mut slot = &mut self.value;
            let mut reached = Key::default();
            for part in key.parts() {
                let Value::Object(table) = slot else {
                    return Err(WrongManifest(format!(
                        "error: cannot --set `{key}`: `{reached}` is not a table"
                    )));
                };
                reached = reached.join(part);
                if !table.contains_key(part) {
                    self.overridden.push(reached.clone());
                }
                slot = table.entry(part).or_insert(json!({}));
            }
            *slot = value.clone();
            self.overridden.push(reached);
        }
        Ok(())
    }

    /// Refuses the manifest if there are any mistakes.
    pub fn refuse_any(&self, mut mistakes: Vec<Mistake>) -> Result<(), WrongManifest> {
        if mistakes.is_empty() {
            return Ok(());
        }
        mistakes.sort_by_cached_key(|mistake| {
            (self.span(mistake).map(|span| span.start), mistake.message.clone())
        });
        mistakes.dedup();
        let mut reports: Vec<_> =
            mistakes.iter().take(MOST_SHOWN).map(|mistake| self.refuse(mistake).0).collect();
        if mistakes.len() > MOST_SHOWN {
            reports.push(format!("and {} more mistakes", mistakes.len() - MOST_SHOWN));
        }
        Err(WrongManifest(reports.join("\n\n")))
    }

    pub fn refuse(&self, mistake: &Mistake) -> WrongManifest {
        let title = Level::ERROR.primary_title(&mistake.message);
        let hint = mistake.hint.as_deref();
        let group = match self.span(mistake) {
            Some(span) => self.at(title, span, hint),
            None => title
                .element(Level::NOTE.message(format!("`{}` comes from --set", mistake.key)))
                .elements(hint.map(|hint| Level::HELP.message(hint))),
        };
        render(&[group.elements(
            mistake
                .detail
                .as_deref()
                .map(|detail| Level::NOTE.no_name().message(detail.trim_end())),
        )])
    }

    /// Where a mistake stands in the text; nowhere if the command line put it there.
    fn span(&self, mistake: &Mistake) -> Option<Range<usize>> {
        if self.overridden.iter().any(|key| mistake.key.parts().starts_with(key.parts())) {
            return None;
        }
        let place = std::iter::successors(Some(mistake.key.clone()), Key::parent)
            .find_map(|key| self.places.get(&key))?;
        Some(if mistake.in_name { place.name.clone() } else { place.value.clone() })
    }

    fn at<'a>(
        &'a self,
        title: annotate_snippets::Title<'a>,
        span: Range<usize>,
        hint: Option<&'a str>,
    ) -> Group<'a> {
        let marked = AnnotationKind::Primary.span(span).label(hint);
        title.element(
            Snippet::source(&self.text).path(self.path.to_string_lossy()).annotation(marked),
        )
    }
}

/// Whether `key` is at or within a value that workers get as it was written.
fn is_parameter(key: &Key) -> bool {
    let [owner, _, table, rest @ ..] = key.parts() else { return false };
    ["datasets", "problems", "implementations"].contains(&owner.as_str())
        && match table.as_str() {
            "parameters" | "semantics" => !rest.is_empty(),
            "grid" | "cases" | "curve" => rest.len() > 1,
            _ => false,
        }
}

/// TOML has no null, so a manifest writes `{ null = true }`.
fn spells_null(table: &DeTable) -> bool {
    table.len() == 1 && table.get("null").and_then(|it| it.get_ref().as_bool()) == Some(true)
}

fn render(report: &[Group]) -> WrongManifest {
    WrongManifest(Renderer::styled().render(report))
}

/// One `--set KEY=VALUE`. Both sides are TOML; a value that is not is taken as a string.
#[derive(Clone, Debug)]
pub struct Override {
    pub text: String,
    key: Key,
    value: Value,
}

impl FromStr for Override {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = |toml: String| Document::parse(Path::new("--set"), &toml);
        // A quoted key may itself hold an equals sign.
        let (name, names, value) = text
            .match_indices('=')
            .find_map(|(at, _)| {
                let name = &text[..at];
                Some((name, read(format!("{name} = 0")).ok()?, text[at + 1..].trim()))
            })
            .ok_or("expected KEY=VALUE, such as run.repetitions=10")?;
        let key = names.places.into_keys().max_by_key(|key| key.parts().len()).unwrap_or_default();
        let value = match DeValue::parse(value) {
            Ok(_) => {
                let document = read(format!("{name} = {value}")).map_err(
                    |_| "this key cannot have that value; to pass text, put it in quotes",
                )?;
                key.parts().iter().fold(&document.value, |table, part| &table[part]).clone()
            }
            Err(_) => json!(value),
        };
        Ok(Self { text: text.to_owned(), key, value })
    }
}
