//! The ways in which a text or a value falls outside the JSON domain.

use std::fmt::Display;

use super::MAX_DEPTH;

/// Why a text or a value is not in the JSON domain.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum JsonError {
    #[error("the text starts with a byte-order mark; write UTF-8 without one")]
    ByteOrderMark,
    #[error("the text is not UTF-8 at byte {offset}; encode it as UTF-8")]
    InvalidUtf8 { offset: usize },
    #[error("the key {0:?} appears twice in one object; write it once")]
    DuplicateKey(String),
    #[error("a \\u escape is half of a surrogate pair; write whole Unicode characters")]
    LoneSurrogate,
    #[error("a number is NaN or infinite; write a string or null in its place")]
    NonFinite,
    #[error("the number {0} is an integer beyond ±(2^53 − 1); scale it or write it as a string")]
    UnsafeInteger(String),
    #[error("arrays and objects nest more than {MAX_DEPTH} deep; flatten the value")]
    TooDeep,
    #[error("the text is not JSON: {0}")]
    Malformed(String),
    #[error("the value has no JSON form: {0}")]
    Unrepresentable(String),
}

impl JsonError {
    /// A stable name for the kind of fault.
    pub fn code(&self) -> &'static str {
        match self {
            Self::ByteOrderMark => "byte_order_mark",
            Self::InvalidUtf8 { .. } => "invalid_utf8",
            Self::DuplicateKey(_) => "duplicate_keys",
            Self::LoneSurrogate => "lone_surrogate",
            Self::NonFinite => "non_finite_number",
            Self::UnsafeInteger(_) => "unsafe_integer",
            Self::TooDeep => "too_deep",
            Self::Malformed(_) => "malformed_json",
            Self::Unrepresentable(_) => "unrepresentable_value",
        }
    }
}

impl serde::ser::Error for JsonError {
    fn custom<T: Display>(message: T) -> Self {
        Self::Unrepresentable(message.to_string())
    }
}
