//! Reads a text into a value, checking the domain in the same pass.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::map::Entry;

use super::number::Number;
use super::{JsonError, Object, descend};

/// Parses one JSON text. A number is judged by its nearest double, and an
/// integral one becomes an integer: `1.0` reads as `1`, `-0` and `1e-400` as `0`.
pub fn parse(bytes: &[u8]) -> Result<Value, JsonError> {
    if bytes.starts_with("\u{feff}".as_bytes()) {
        return Err(JsonError::ByteOrderMark);
    }
    let text = str::from_utf8(bytes)
        .map_err(|error| JsonError::InvalidUtf8 { offset: error.valid_up_to() })?;
    let refusal = Cell::new(None);
    let reader = Reader { depth: 0, refusal: &refusal };
    let mut deserializer = serde_json::Deserializer::from_str(text);
    reader
        .deserialize(&mut deserializer)
        .and_then(|value| deserializer.end().map(|()| value))
        .map_err(|error| refusal.take().unwrap_or_else(|| classify(&error, text)))
}

/// Types the faults that serde_json finds itself. It tells them apart only in
/// its messages, so the tests pin each of these.
fn classify(error: &serde_json::Error, text: &str) -> JsonError {
    let message = error.to_string();
    let says = |words| message.starts_with(words);
    if says("lone leading surrogate") || says("unexpected end of hex escape") {
        JsonError::LoneSurrogate
    } else if says("number out of range") || is_at_non_finite_word(error, text) {
        JsonError::NonFinite
    } else {
        JsonError::Malformed(message)
    }
}

/// Python's `json` writes `NaN` and `Infinity` by default, so they deserve a
/// better answer than "expected value".
fn is_at_non_finite_word(error: &serde_json::Error, text: &str) -> bool {
    text.lines()
        .nth(error.line().saturating_sub(1))
        .and_then(|line| line.get(error.column().saturating_sub(1)..))
        .is_some_and(|rest| rest.starts_with("NaN") || rest.starts_with("Infinity"))
}

/// Any crate in a worker's build can turn on `arbitrary_precision`, under which
/// serde_json hands over a fraction as an object with this key.
fn is_disguised_number(key: &str) -> bool {
    key == "$serde_json::private::Number" && "1e999".parse::<serde_json::Number>().is_ok()
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    depth: usize,
    /// Carries a typed error past serde, whose errors hold only text.
    refusal: &'a Cell<Option<JsonError>>,
}

impl Reader<'_> {
    fn refuse<E: de::Error>(self, error: JsonError) -> E {
        self.refusal.set(Some(error));
        E::custom("outside the JSON domain")
    }

    fn number<E: de::Error>(self, number: Result<Number, JsonError>) -> Result<Value, E> {
        number.map(Value::from).map_err(|error| self.refuse(error))
    }

    fn inside<E: de::Error>(self) -> Result<Self, E> {
        let depth = descend(self.depth).map_err(|error| self.refuse(error))?;
        Ok(Self { depth, ..self })
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Value, E> {
        self.number(Number::from_integer(value))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Value, E> {
        self.number(Number::from_integer(value))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Value, E> {
        self.number(Number::from_float(value))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let inside = self.inside()?;
        let mut array = Vec::new();
        while let Some(item) = items.next_element_seed(inside)? {
            array.push(item);
        }
        Ok(Value::Array(array))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Value, A::Error> {
        let inside = self.inside()?;
        let mut object = Object::new();
        while let Some(key) = members.next_key::<String>()? {
            if is_disguised_number(&key) {
                let remedy = "turn off serde_json's `arbitrary_precision` feature";
                return Err(self.refuse(JsonError::Unrepresentable(remedy.to_owned())));
            }
            match object.entry(key) {
                Entry::Vacant(slot) => slot.insert(members.next_value_seed(inside)?),
                Entry::Occupied(slot) => {
                    return Err(self.refuse(JsonError::DuplicateKey(slot.key().clone())));
                }
            };
        }
        Ok(Value::Object(object))
    }
}
