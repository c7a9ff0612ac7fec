//! The values of a row, and the types of the columns that hold them.

use std::fmt::{Display, Write};

use metewand_protocol::json::{MAX_SAFE_INTEGER, Object};
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::manifest::values::non_finite;
use crate::record::{Nanos, as_float};
use crate::results::Row;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Boolean,
    Integer,
    /// Integers of which a float would round some.
    ExactInteger,
    Float,
    Text,
    /// Lists, or values of several kinds, as text.
    Mixed,
}

impl Kind {
    /// The kind that holds both.
    pub fn join(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Integer, Self::Float) | (Self::Float, Self::Integer) => Self::Float,
            (Self::Integer, Self::ExactInteger) | (Self::ExactInteger, Self::Integer) => {
                Self::ExactInteger
            }
            _ => Self::Mixed,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Boolean(bool),
    Integer(i64),
    Float(f64),
    Text(&'a str),
    /// A digest, or a word of our own.
    Word(&'a dyn Display),
    /// A list, an empty object, or an integer above the largest signed one.
    Json(&'a Value),
}

impl<'a> Cell<'a> {
    /// Only among metrics does `"NaN"` spell a number.
    pub fn of(value: &'a Value, is_metric: bool) -> Option<Self> {
        Some(match value {
            Value::Null => return None,
            Value::Bool(truth) => Self::Boolean(*truth),
            Value::Number(number) if number.is_f64() => Self::Float(number.as_f64()?),
            Value::Number(number) => number.as_i64().map_or(Self::Json(value), Self::Integer),
            Value::String(text) => {
                as_float(value).filter(|_| is_metric).map_or(Self::Text(text), Self::Float)
            }
            Value::Array(_) | Value::Object(_) => {
                non_finite(value).filter(|_| !is_metric).map_or(Self::Json(value), Self::Float)
            }
        })
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::Boolean(_) => Kind::Boolean,
            Self::Integer(number) if number.unsigned_abs() > MAX_SAFE_INTEGER => Kind::ExactInteger,
            Self::Integer(_) => Kind::Integer,
            Self::Float(_) => Kind::Float,
            Self::Text(_) | Self::Word(_) => Kind::Text,
            Self::Json(_) => Kind::Mixed,
        }
    }

    /// Appends it as text. In a mixed column, quotes tell the string `"1"` from the number.
    pub fn spell(self, column: Kind, to: &mut String) -> std::fmt::Result {
        let is_json = |text| {
            serde_json::from_str::<IgnoredAny>(text).is_ok() || as_float(&text.into()).is_some()
        };
        match self {
            Self::Boolean(truth) => write!(to, "{truth}"),
            Self::Integer(number) => write!(to, "{number}"),
            Self::Float(number) => match crate::record::from_float(number) {
                Value::String(word) => to.write_str(&word),
                number => write!(to, "{number}"),
            },
            Self::Text(text) if column == Kind::Mixed && is_json(text) => {
                write!(to, "{}", Value::from(text))
            }
            Self::Text(text) => to.write_str(text),
            Self::Word(word) => write!(to, "{word}"),
            Self::Json(value) => write!(to, "{value}"),
        }
    }
}

/// A field of a row: one column, or as many as its objects have keys.
pub enum Field<'a> {
    Plain(Option<Cell<'a>>),
    Object(Option<&'a Object>),
    Metrics(Option<&'a Object>),
    Any(Option<&'a Value>),
}

/// Each field's name, and the kind of its own column if it has one. The pattern has no `..`, so
/// a field cannot be added to a row and left out here.
macro_rules! fields {
    ($($name:ident: $kind:expr => $field:expr,)*) => {
        pub const FIELDS: &[(&str, Option<Kind>)] = &[$((stringify!($name), $kind)),*];

        pub fn fields<'a>(row: &'a Row) -> [Field<'a>; FIELDS.len()] {
            let Row { $($name),* } = row;
            [$($field),*]
        }
    };
}

const TEXT: Option<Kind> = Some(Kind::Text);
const INTEGER: Option<Kind> = Some(Kind::Integer);

fields! {
    attempt_id: TEXT => text(Some(attempt_id)),
    run_id: TEXT => text(Some(run_id)),
    run_group: TEXT => text(*run_group),
    dataset: TEXT => text(Some(dataset)),
    problem: TEXT => text(Some(problem)),
    implementation: TEXT => text(Some(implementation)),
    dataset_parameters: None => Field::Object(Some(dataset_parameters)),
    problem_parameters: None => Field::Object(Some(problem_parameters)),
    implementation_parameters: None => Field::Object(Some(implementation_parameters)),
    seed: INTEGER => integer(Some(*seed)),
    seed_index: INTEGER => integer(Some(*seed_index)),
    repetition: INTEGER => integer(Some(*repetition)),
    process: INTEGER => integer(*process),
    call: TEXT => word(call.as_ref()),
    point: INTEGER => integer(*point),
    control: INTEGER => Field::Any(*control),
    stop_reason: TEXT => word(stop_reason.as_ref()),
    dataset_digest: TEXT => word(dataset_digest.as_ref()),
    problem_contract_id: TEXT => text(Some(problem_contract_id.as_str())),
    machine: TEXT => text(Some(machine)),
    timing: TEXT => word(Some(timing)),
    times_writing: Some(Kind::Boolean) => Field::Plain(times_writing.map(Cell::Boolean)),
    status: TEXT => word(Some(status)),
    failure: TEXT => word(failure.as_ref()),
    reason: TEXT => text(*reason),
    verdict: TEXT => word(verdict.as_ref()),
    metric: TEXT => text(*metric),
    direction: TEXT => word(direction.as_ref()),
    target: Some(Kind::Float) => Field::Plain(target.map(Cell::Float)),
    time_ns: INTEGER => time(*time_ns),
    prepare_time_ns: INTEGER => time(*prepare_time_ns),
    implementation_time_ns: INTEGER => time(*implementation_time_ns),
    cpu_time_ns: INTEGER => time(*cpu_time_ns),
    waited_ns: INTEGER => time(*waited_ns),
    later_time_ns: INTEGER => time(*later_time_ns),
    later_cpu_time_ns: INTEGER => time(*later_cpu_time_ns),
    later_waited_ns: INTEGER => time(*later_waited_ns),
    batch_size: INTEGER => integer(*batch_size),
    left_running: Some(Kind::Boolean) => Field::Plain(Some(Cell::Boolean(*left_running))),
    peak_memory_bytes: INTEGER => integer(*peak_memory_bytes),
    metrics: None => Field::Metrics(*metrics),
    statistics: None => Field::Object(*statistics),
    diagnostic_id: TEXT => text(*diagnostic_id),
}

fn text(text: Option<&str>) -> Field<'_> {
    Field::Plain(text.map(Cell::Text))
}

fn word(word: Option<&impl Display>) -> Field<'_> {
    Field::Plain(word.map(|word| Cell::Word(word)))
}

fn integer<'a>(number: Option<impl TryInto<i64>>) -> Field<'a> {
    Field::Plain(number.map(|number| Cell::Integer(number.try_into().unwrap_or(i64::MAX))))
}

fn time<'a>(time: Option<Nanos>) -> Field<'a> {
    integer(time.map(|time| time.0))
}
