//! NumPy's element types, as the `descr` of a `.npy` header spells them.

use std::fmt;
use std::str::FromStr;

use metewand_protocol::ByteOrder;
use py_literal::Value;

const TIME_UNITS: [&str; 13] =
    ["Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as"];

pub enum DType {
    Plain(TypeStr),
    /// The type of each field, and how many elements of that type it has.
    Record(Vec<(DType, u64)>),
}

/// A type string such as `<f8` or `<m8[10ms]`.
pub struct TypeStr {
    order: char,
    pub kind: char,
    /// In characters for a string, and otherwise in bytes.
    pub size: u64,
    /// Of a date or a duration, with its brackets. It may be empty.
    pub unit: String,
}

impl DType {
    pub fn parse(descr: &Value) -> Result<Self, String> {
        let field = |field: &Value| match field.as_tuple().or(field.as_list()).map(Vec::as_slice) {
            Some([_name, descr]) => Ok((Self::parse(descr)?, 1)),
            Some([_name, descr, shape]) => Ok((Self::parse(descr)?, count(&lengths(shape)?)?)),
            _ => Err("a field of its record is not a name and a type".to_owned()),
        };
        match descr {
            Value::String(text) => text.parse().map(Self::Plain),
            Value::List(fields) => {
                fields.iter().map(field).collect::<Result<_, _>>().map(Self::Record)
            }
            _ => Err("its `descr` is neither a string nor a list".into()),
        }
    }

    /// The size of one element, unless that overflows.
    pub fn bytes(&self) -> Option<u64> {
        match self {
            Self::Plain(plain) => plain.size.checked_mul(if plain.kind == 'U' { 4 } else { 1 }),
            Self::Record(fields) => fields.iter().try_fold(0_u64, |sum, (dtype, count)| {
                sum.checked_add(dtype.bytes()?.checked_mul(*count)?)
            }),
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(TypeStr { order, kind, size, unit }) => {
                write!(f, "'{order}{kind}{size}{unit}'")
            }
            Self::Record(_) => write!(f, "a record of {} bytes", self.bytes().unwrap_or(u64::MAX)),
        }
    }
}

impl TypeStr {
    /// Single bytes read the same in any order.
    pub fn order(&self) -> ByteOrder {
        match (self.order, self.kind, self.size) {
            (_, 'S' | 'V', _) | (_, 'b' | 'i' | 'u', 1) => ByteOrder::NotApplicable,
            ('>', ..) => ByteOrder::Big,
            _ => ByteOrder::Little,
        }
    }
}

impl FromStr for TypeStr {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let unknown = || format!("its type {text:?} is unknown");
        let (code, unit) = text.split_at(text.find('[').unwrap_or(text.len()));
        let mut code = code.chars();
        let (order, kind) = code.next().zip(code.next()).ok_or_else(unknown)?;
        if kind == 'O' {
            return Err("it holds pickled objects; save numbers or strings instead".into());
        }
        let size = code.as_str().parse().map_err(|_| unknown())?;
        let is_time_unit =
            unit.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).is_some_and(|unit| {
                TIME_UNITS.contains(&unit.trim_start_matches(|c: char| c.is_ascii_digit()))
            });
        let is_known = match (kind, size) {
            ('m' | 'M', 8) => unit.is_empty() || is_time_unit,
            ('b', 1) | ('i' | 'u', 1 | 2 | 4 | 8) | ('f', 2 | 4 | 8 | 16) | ('c', 8 | 16 | 32) => {
                unit.is_empty()
            }
            ('S' | 'U' | 'V', _) => unit.is_empty(),
            _ => false,
        };
        let parsed = Self { order, kind, size, unit: unit.to_owned() };
        let has_order =
            "<>".contains(order) || order == '|' && parsed.order() == ByteOrder::NotApplicable;
        if is_known && has_order { Ok(parsed) } else { Err(unknown()) }
    }
}

pub fn lengths(shape: &Value) -> Result<Vec<u64>, String> {
    let length = |length: &Value| u64::try_from(length.as_integer()?).ok();
    let lengths =
        shape.as_tuple().or(shape.as_list()).and_then(|all| all.iter().map(length).collect());
    lengths.ok_or_else(|| "a length in its shape is negative, too large or no integer".into())
}

/// The number of elements in an array of this shape.
pub fn count(shape: &[u64]) -> Result<u64, String> {
    let count = shape.iter().try_fold(1_u64, |count, &length| count.checked_mul(length));
    count.ok_or_else(|| "its shape is too large".into())
}
