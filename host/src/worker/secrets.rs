//! Keeps the values of `pass_env` out of what is stored and shown.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::iter::repeat;

use metewand_protocol::{Digest, json::Object};
use regex::bytes::{NoExpand, Regex, RegexBuilder};
use serde_json::Value;

use super::variables::from_caller;
use crate::manifest;
use crate::record::identity;

/// Hiding a shorter text, such as the `0` of a device number, would only garble the logs.
const SHORTEST: usize = 4;
/// A shorter text would occur by chance in a large file of numbers.
const SHORTEST_IN_BINARY: usize = 8;
/// The longest escape of a character that is written in ASCII, such as `\\u0026`.
const LONGEST_ESCAPE: usize = 8;
/// The SDKs cut long reasons, messages and tracebacks, but none to fewer bytes than these.
const SHORTEST_CUT: usize = 10_000;
const STRETCH: u32 = 100_000;

#[derive(Clone, Default)]
pub struct Secrets(Vec<Secret>);

/// A variable's value, or one line of it.
#[derive(Clone)]
struct Secret {
    /// What takes its place: `<$NAME>`.
    mask: String,
    text: String,
    pattern: Regex,
    /// Finds the text in UTF-32, as in a NumPy array of strings.
    wide_pattern: Regex,
}

impl Secrets {
    pub fn of(workers: &[&manifest::Worker]) -> anyhow::Result<Self> {
        let mut secrets = Vec::new();
        for (name, value) in
            from_caller(BTreeSet::from_iter(workers.iter().flat_map(|it| &it.pass_env)))
        {
            let texts = BTreeSet::from_iter(value.lines().chain([&*value]).map(str::trim));
            for text in texts.into_iter().filter(|text| text.len() >= SHORTEST) {
                let build = |it: String| RegexBuilder::new(&it).size_limit(usize::MAX).build();
                let wide = utf32(text.chars()).map(|byte| format!(r"(?-u:\x{byte:02x})"));
                secrets.push(Secret {
                    mask: format!("<${name}>"),
                    text: text.to_owned(),
                    pattern: build(text.chars().map(spellings).collect())?,
                    wide_pattern: build(wide.collect())?,
                });
            }
        }
        // One text may hold another.
        secrets.sort_by_key(|secret| Reverse(secret.text.len()));
        Ok(Self(secrets))
    }

    /// Changes when a value does. It is slow to compute, so that it does not give a password away.
    pub fn fingerprint(worker: &manifest::Worker) -> Option<Digest> {
        let values: Vec<_> = from_caller(&worker.pass_env).collect();
        (!values.is_empty()).then(|| {
            (0..STRETCH).fold(identity(&values), |digest, _| Digest::of(digest.as_bytes()))
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn hide(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.hide_in_bytes(text.as_bytes())).into_owned()
    }

    /// For a text whose end a worker may have cut off. A secret that is cut in two is not
    /// recognized, so as much as it could take up is dropped there.
    pub fn hide_in_message(&self, text: &str) -> String {
        let mut hidden = self.hide(text);
        hidden.truncate(hidden.floor_char_boundary(hidden.len().saturating_sub(self.margin(text))));
        hidden
    }

    /// The same, for a text that may have lost either end.
    pub fn hide_in_traceback(&self, text: &str) -> String {
        let mut hidden = self.hide_in_message(text);
        hidden.split_off(hidden.ceil_char_boundary(self.margin(text)))
    }

    fn margin(&self, text: &str) -> usize {
        if text.len() < SHORTEST_CUT { 0 } else { self.longest() }
    }

    pub fn hide_in_bytes<'b>(&self, bytes: &'b [u8]) -> Cow<'b, [u8]> {
        let shortest = if self.is_empty() || str::from_utf8(bytes).is_ok() {
            SHORTEST
        } else {
            SHORTEST_IN_BINARY
        };
        let mut bytes = Cow::Borrowed(bytes);
        for secret in self.0.iter().filter(|it| it.text.len() >= shortest) {
            // An array's items must keep their size.
            let padded = secret.mask.chars().chain(repeat('*')).take(secret.text.chars().count());
            let wide = (&secret.wide_pattern, &Vec::from_iter(utf32(padded))[..]);
            for (pattern, mask) in [(&secret.pattern, secret.mask.as_bytes()), wide] {
                if let Cow::Owned(hidden) = pattern.replace_all(&bytes, NoExpand(mask)) {
                    bytes = Cow::Owned(hidden);
                }
            }
        }
        bytes
    }

    /// Hides them in the names of fields too.
    pub fn hide_in_object(&self, fields: &mut Object) {
        if !self.is_empty() {
            fields.values_mut().for_each(|value| self.hide_within(value));
            let named = std::mem::take(fields).into_iter();
            fields.extend(named.map(|(name, value)| (self.hide(&name), value)));
        }
    }

    pub fn hide_within(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.hide(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_within(item)),
            Value::Object(fields) => self.hide_in_object(fields),
            _ => {}
        }
    }

    /// The most bytes that one line of a secret may take when it is printed.
    pub fn longest(&self) -> usize {
        let width = |byte: u8| if byte.is_ascii_alphanumeric() { 1 } else { LONGEST_ESCAPE };
        let lines = self.0.iter().flat_map(|secret| secret.text.lines());
        lines.map(|line| line.bytes().map(width).sum()).max().unwrap_or(0)
    }
}

/// A path that names the worker's `pass_env` variables in place of their values.
pub fn mask_path(path: &str, worker: &manifest::Worker) -> String {
    from_caller(&worker.pass_env)
        .filter(|(_, value)| value.len() >= SHORTEST)
        .fold(path.to_owned(), |path, (name, value)| path.replace(&value, &format!("<${name}>")))
}

/// The reverse of [`mask_path`].
pub fn unmask_path(path: &str) -> String {
    let names = path.split("<$").skip(1).filter_map(|rest| Some(rest.split_once('>')?.0));
    from_caller(names)
        .fold(path.to_owned(), |path, (name, value)| path.replace(&format!("<${name}>"), &value))
}

fn utf32(text: impl Iterator<Item = char>) -> impl Iterator<Item = u8> {
    text.flat_map(|character| u32::from(character).to_le_bytes())
}

/// A pattern for a character as it stands, and as string literals, JSON and URLs escape it.
fn spellings(character: char) -> String {
    let itself = regex::escape(&character.to_string());
    if character.is_ascii_alphanumeric() {
        return itself;
    }
    let bytes: String =
        character.to_string().bytes().map(|byte| format!(r"(?:%|\\+x){byte:02x}")).collect();
    let units: String =
        character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\+u{unit:04x}")).collect();
    let code = format!(r"\\+[xu]0*{:x}", u32::from(character));
    let short = match character {
        '\n' => r"|\\+n",
        '\r' => r"|\\+r",
        '\t' => r"|\\+t",
        ' ' => r"|\+",
        _ => "",
    };
    format!(r"(?:(?i-u:{bytes}|{units}|{code}){short}|\\*{itself})")
}
