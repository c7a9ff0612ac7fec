//! The values of parameters. Unlike the protocol's JSON they keep `1.0` apart from `1`, and they
//! can hold any float and any 64-bit integer.

use std::fmt;

use metewand_protocol::json::{self, Object};
use serde_json::{Value, json};

/// A float as JSON, with a string for NaN and the infinities. Metrics are stored so.
pub fn from_float(number: f64) -> Value {
    match number {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if number.is_nan() => "NaN".into(),
        _ => number.into(),
    }
}

/// A float as a parameter. NaN and the infinities are objects, as in a function's fields, so that
/// they differ from strings.
pub fn float(number: f64) -> Value {
    match from_float(number) {
        Value::String(spelling) => json!({"$type": "float", "value": spelling}),
        finite => finite,
    }
}

/// The number that `value` stands for, if it is one of the objects that [`float`] makes.
pub fn non_finite(value: &Value) -> Option<f64> {
    let number: f64 = value.get("value")?.as_str()?.parse().ok()?;
    (*value == float(number)).then_some(number)
}

/// Whether any number in `value`, at any depth, passes `test`.
pub fn has_number(value: &Value, test: &impl Fn(&Value) -> bool) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| has_number(item, test)),
        Value::Object(table) if non_finite(value).is_none() => {
            table.values().any(|item| has_number(item, test))
        }
        Value::Object(_) | Value::Number(_) => test(value),
        _ => false,
    }
}

/// Whether the protocol's JSON has no number of this value.
pub fn is_beyond_protocol(number: &Value) -> bool {
    number.as_f64().is_none_or(|number| number.abs() > json::MAX_SAFE_INTEGER as f64)
}

/// `values` for a field of a request, with null for each number that the protocol cannot hold.
pub fn for_protocol(values: &Object) -> Object {
    fn within(value: &Value) -> Value {
        match value {
            Value::Array(items) => items.iter().map(within).collect(),
            Value::Object(table) => for_protocol(table).into(),
            Value::Number(_) if is_beyond_protocol(value) => Value::Null,
            _ => value.clone(),
        }
    }
    values.iter().map(|(name, value)| (name.clone(), within(value))).collect()
}

/// The `exact` of a request's context: the JSON text of each field that the protocol would alter.
pub fn exact<'a>(fields: impl IntoIterator<Item = (&'a str, &'a Object)>) -> Option<Object> {
    let is_altered = |number: &Value| {
        is_beyond_protocol(number)
            || (number.is_f64() && number.as_f64().is_some_and(|it| it.fract() == 0.0))
    };
    let texts: Object = fields
        .into_iter()
        .filter(|(_, values)| values.values().any(|value| has_number(value, &is_altered)))
        .map(|(name, values)| (name.to_owned(), json!(values).to_string().into()))
        .collect();
    (!texts.is_empty()).then_some(texts)
}

/// Displays a value as JSON, with `inf`, `-inf` and `nan` as a manifest spells them.
pub struct Spelled<'a>(pub &'a Value);

impl fmt::Display for Spelled<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0, non_finite(self.0)) {
            (_, Some(number)) => f.write_str(&number.to_string().to_lowercase()),
            (Value::Array(items), _) => {
                let items: Vec<_> = items.iter().map(|item| Spelled(item).to_string()).collect();
                write!(f, "[{}]", items.join(","))
            }
            (Value::Object(table), _) => {
                let member = |(name, item)| format!("{}:{}", json!(name), Spelled(item));
                write!(f, "{{{}}}", table.iter().map(member).collect::<Vec<_>>().join(","))
            }
            (value, _) => write!(f, "{value}"),
        }
    }
}
