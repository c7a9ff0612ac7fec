//! Turns parsed JSON into the protocol's types, moving its strings and objects
//! rather than copying them.
//!
//! Serde's derived decoders are too lenient for the wire: they take an array
//! for a struct, an object for a word and null for an absent field, and they do
//! not say which field was wrong.

use std::fmt::{self, Display};

use serde_json::Value;

use crate::json::{MAX_SAFE_INTEGER, Object};

/// A type that is read strictly from a JSON value.
pub trait Decode: Sized {
    /// Takes `value` apart, refusing anything missing, unknown or ill-typed.
    fn decode(value: Value) -> Result<Self, ShapeError>;
}

/// Valid JSON that is not what the protocol expects in its place.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ShapeError {
    /// The way to the field, such as `files[2].path`. Empty for the whole value.
    pub field: String,
    pub fault: ShapeFault,
}

/// What is wrong with a field.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ShapeFault {
    #[error("is missing; add it")]
    Missing,
    #[error("is not a field that the protocol has here; remove it")]
    Unknown,
    #[error("is null; give it a value or leave it out")]
    Null,
    #[error("must be {expected}, not {found}")]
    Unexpected { expected: String, found: String },
    #[error("is refused: {0}")]
    Invalid(String),
}

impl ShapeError {
    pub(crate) fn unexpected(expected: impl Display, found: &Value) -> Self {
        let found = match found {
            Value::Array(_) => "an array".to_owned(),
            Value::Object(_) => "an object".to_owned(),
            Value::String(text) if text.len() > 200 => "a long string".to_owned(),
            scalar => scalar.to_string(),
        };
        let expected = expected.to_string();
        ShapeFault::Unexpected { expected, found }.into()
    }

    pub(crate) fn invalid(reason: impl Display) -> Self {
        ShapeFault::Invalid(reason.to_string()).into()
    }

    /// Places the error inside the field or index `step`.
    pub(crate) fn within(mut self, step: impl Display) -> Self {
        let joined = self.field.is_empty() || self.field.starts_with('[');
        let dot = if joined { "" } else { "." };
        self.field = format!("{step}{dot}{}", self.field);
        self
    }
}

impl From<ShapeFault> for ShapeError {
    fn from(fault: ShapeFault) -> Self {
        let field = String::new();
        Self { field, fault }
    }
}

impl Display for ShapeError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.field.as_str() {
            "" => write!(formatter, "the value {}", self.fault),
            field => write!(formatter, "`{}` {}", field.escape_debug(), self.fault),
        }
    }
}

/// The members of an object that are still to be decoded.
pub(crate) struct Fields(pub(crate) Object);

impl Fields {
    pub(crate) fn required<T: Decode>(&mut self, name: &str) -> Result<T, ShapeError> {
        let value = self.0.remove(name).ok_or_else(|| ShapeFault::Missing.into());
        value.and_then(T::decode).map_err(|error| error.within(name))
    }

    pub(crate) fn optional<T: Decode>(&mut self, name: &str) -> Result<Option<T>, ShapeError> {
        match self.0.remove(name) {
            None => Ok(None),
            Some(Value::Null) => Err(ShapeFault::Null.into()),
            Some(value) => T::decode(value).map(Some),
        }
        .map_err(|error| error.within(name))
    }

    /// Takes a field that has one possible value.
    pub(crate) fn constant(
        &mut self,
        name: &str,
        expected: impl Display + PartialEq<Value>,
    ) -> Result<(), ShapeError> {
        match self.required(name)? {
            found if expected == found => Ok(()),
            found => Err(ShapeError::unexpected(expected, &found).within(name)),
        }
    }

    /// Decodes all that is left as one record.
    pub(crate) fn rest<T: Decode>(self) -> Result<T, ShapeError> {
        T::decode(Value::Object(self.0))
    }

    pub(crate) fn finish(self) -> Result<(), ShapeError> {
        match self.0.keys().next() {
            None => Ok(()),
            Some(name) => Err(ShapeError::from(ShapeFault::Unknown).within(name)),
        }
    }
}

impl Decode for Value {
    fn decode(value: Value) -> Result<Self, ShapeError> {
        Ok(value)
    }
}

impl Decode for Object {
    fn decode(value: Value) -> Result<Self, ShapeError> {
        match value {
            Value::Object(object) => Ok(object),
            other => Err(ShapeError::unexpected("an object", &other)),
        }
    }
}

impl Decode for String {
    fn decode(value: Value) -> Result<Self, ShapeError> {
        match value {
            Value::String(text) => Ok(text),
            other => Err(ShapeError::unexpected("a string", &other)),
        }
    }
}

impl Decode for bool {
    fn decode(value: Value) -> Result<Self, ShapeError> {
        value.as_bool().ok_or_else(|| ShapeError::unexpected("true or false", &value))
    }
}

impl Decode for u64 {
    fn decode(value: Value) -> Result<Self, ShapeError> {
        value
            .as_u64()
            .filter(|&integer| integer <= MAX_SAFE_INTEGER)
            .ok_or_else(|| ShapeError::unexpected("an integer from 0 to 2^53 − 1", &value))
    }
}

/// A field that must be present but may be null.
impl<T: Decode> Decode for Option<T> {
    fn decode(value: Value) -> Result<Self, ShapeError> {
        match value {
            Value::Null => Ok(None),
            other => T::decode(other).map(Some),
        }
    }
}

impl<T: Decode> Decode for Vec<T> {
    fn decode(value: Value) -> Result<Self, ShapeError> {
        let Value::Array(items) = value else {
            return Err(ShapeError::unexpected("an array", &value));
        };
        let decode = |(index, item)| {
            T::decode(item).map_err(|error| error.within(format_args!("[{index}]")))
        };
        items.into_iter().enumerate().map(decode).collect()
    }
}
