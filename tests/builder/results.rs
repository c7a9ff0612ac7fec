//! Reads and checks what the commands print.

use serde_json::Value;

use super::process::Output;

pub struct Run {
    pub output: Output,
    pub rows: Vec<Value>,
}

impl Run {
    /// An implementation's rows. There must be some.
    #[track_caller]
    pub fn of(&self, implementation: &str) -> Vec<Value> {
        self.with("implementation", implementation)
    }

    /// The rows with this value in a field. There must be some.
    #[track_caller]
    pub fn with(&self, field: &str, value: &str) -> Vec<Value> {
        let rows: Vec<_> = self.rows.iter().filter(|row| row[field] == value).cloned().collect();
        assert!(!rows.is_empty(), "no row has the {field} {value}: {:#?}", self.rows);
        rows
    }
}

/// What each row has at a JSON pointer.
#[track_caller]
pub fn column(rows: &[Value], pointer: &str) -> Vec<Value> {
    let pick = |row: &Value| {
        row.pointer(pointer).unwrap_or_else(|| panic!("no {pointer} in {row:#}")).clone()
    };
    rows.iter().map(pick).collect()
}

/// Each field of `expected` must be there and equal, even a null one.
#[track_caller]
pub fn assert_has(actual: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(actual.get(key), Some(value), "`{key}` of {actual:#}");
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().expect("a string")
}

#[track_caller]
pub fn number(value: &Value) -> u64 {
    value.as_u64().expect("a whole number")
}
