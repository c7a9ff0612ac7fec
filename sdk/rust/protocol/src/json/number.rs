//! Which numbers the domain holds, and the normal form of each.

use std::fmt::Display;

use super::{JsonError, MAX_SAFE_INTEGER};

/// A number of the domain. A `Fraction` is finite and never integral.
pub(super) enum Number {
    Integer(i64),
    Fraction(f64),
}

impl Number {
    pub(super) fn from_integer(
        value: impl TryInto<i64> + Display + Copy,
    ) -> Result<Self, JsonError> {
        match value.try_into() {
            Ok(integer) if integer.unsigned_abs() <= MAX_SAFE_INTEGER => Ok(Self::Integer(integer)),
            _ => Err(JsonError::UnsafeInteger(value.to_string())),
        }
    }

    pub(super) fn from_float(value: f64) -> Result<Self, JsonError> {
        if !value.is_finite() {
            Err(JsonError::NonFinite)
        } else if value.abs() > MAX_SAFE_INTEGER as f64 {
            // Every double this large is integral.
            let spelling = ryu_js::Buffer::new().format_finite(value).to_owned();
            Err(JsonError::UnsafeInteger(spelling))
        } else if value.fract() == 0.0 {
            Ok(Self::Integer(value as i64))
        } else {
            Ok(Self::Fraction(value))
        }
    }
}

impl From<Number> for serde_json::Value {
    fn from(number: Number) -> Self {
        match number {
            Number::Integer(integer) => integer.into(),
            Number::Fraction(fraction) => fraction.into(),
        }
    }
}
