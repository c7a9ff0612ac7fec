//! What is wrong with a manifest, and where.

use std::fmt;

/// The place of a value in the manifest: table keys and list positions, from the top.
#[derive(Clone, Debug, Default, Eq, Hash, PartialEq, serde::Deserialize, serde::Serialize)]
pub struct Key(Vec<String>);

impl Key {
    pub fn join(&self, part: impl ToString) -> Self {
        let mut parts = self.0.clone();
        parts.push(part.to_string());
        Self(parts)
    }

    pub fn parts(&self) -> &[String] {
        &self.0
    }

    pub fn parent(&self) -> Option<Self> {
        self.0.split_last().map(|(_, rest)| Self(rest.to_vec()))
    }

    pub fn mistake(&self, message: impl Into<String>) -> Mistake {
        Mistake {
            key: self.clone(),
            message: message.into(),
            hint: None,
            detail: None,
            in_name: false,
        }
    }
}

impl<T: ToString> FromIterator<T> for Key {
    fn from_iter<I: IntoIterator<Item = T>>(parts: I) -> Self {
        Self(parts.into_iter().map(|part| part.to_string()).collect())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, part) in self.0.iter().enumerate() {
            let dot = if position == 0 { "" } else { "." };
            let bare = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
            if !part.is_empty() && part.chars().all(bare) {
                write!(f, "{dot}{part}")?;
            } else {
                write!(f, "{dot}{part:?}")?;
            }
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mistake {
    pub key: Key,
    pub message: String,
    pub hint: Option<String>,
    /// Lines to show below it, such as a traceback.
    pub detail: Option<String>,
    /// Whether the key's name is at fault rather than its value.
    pub in_name: bool,
}

impl Mistake {
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    pub fn in_name(mut self) -> Self {
        self.in_name = true;
        self
    }
}

/// A manifest that was refused. It displays as its mistakes, each at its line.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct WrongManifest(pub(super) String);

/// A hint for someone who typed `typed` where one of `known` belongs.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    let closest = known
        .iter()
        .map(|name| (strsim::jaro_winkler(&typed.to_lowercase(), &name.to_lowercase()), name))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    match closest {
        Some((likeness, name)) if likeness > 0.8 => format!("did you mean `{name}`?"),
        _ if known.len() == 1 => format!("expected `{}`", known[0]),
        _ => format!("expected one of `{}`", known.join("`, `")),
    }
}
