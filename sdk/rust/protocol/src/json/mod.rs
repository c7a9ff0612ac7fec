//! The JSON domain: the values that every language reads alike, and their one
//! canonical spelling (RFC 8785).

mod container;
mod error;
mod members;
mod number;
mod read;
mod write;

use serde::Serialize;
use serde_json::Value;

pub use error::JsonError;
pub use read::parse;
pub(crate) use write::append_canonical;

/// A JSON object.
pub type Object = serde_json::Map<String, Value>;

/// The largest magnitude of an integral number, 2^53 − 1.
pub const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// How many arrays and objects may enclose one another in a document.
pub const MAX_DEPTH: usize = 100;

/// Writes `value` in RFC 8785 form, or says why it lies outside the domain.
pub fn canonical<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, JsonError> {
    let mut bytes = Vec::with_capacity(128);
    append_canonical(value, &mut bytes)?;
    Ok(bytes)
}

/// Converts `value` to what a reader of its canonical form would see. Unlike
/// [`serde_json::to_value`], it refuses NaN instead of turning it into null.
pub fn to_value<T: Serialize + ?Sized>(value: &T) -> Result<Value, JsonError> {
    parse(&canonical(value)?)
}

/// The depth inside a container that opens at `depth`.
fn descend(depth: usize) -> Result<usize, JsonError> {
    if depth < MAX_DEPTH { Ok(depth + 1) } else { Err(JsonError::TooDeep) }
}
