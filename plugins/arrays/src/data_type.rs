//! An element type as people name it, and whether an array's type is that one.

use std::fmt;

use metewand_protocol::ByteOrder;
use serde::Deserialize;

use crate::dtype::{DType, TypeStr};

/// NumPy's names that end in a number of bits: the stem, the descriptor's letter, and the bits in
/// each unit of the descriptor's size.
const SIZED: [(&str, char, u64); 7] = [
    ("int", 'i', 8),
    ("uint", 'u', 8),
    ("float", 'f', 8),
    ("complex", 'c', 8),
    ("bytes", 'S', 8),
    ("str", 'U', 32),
    ("void", 'V', 8),
];

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct DataType {
    name: String,
    pattern: Pattern,
}

enum Pattern {
    AnyWidth(char),
    AnyOrder(TypeStr),
    Exactly(TypeStr),
}

impl TryFrom<String> for DataType {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let pattern = match name.as_str() {
            "str" => Some(Pattern::AnyWidth('U')),
            "bytes" => Some(Pattern::AnyWidth('S')),
            _ if name.starts_with(['<', '>', '|']) => name.parse().ok().map(Pattern::Exactly),
            _ => format!("<{}", descriptor(&name)).parse().ok().map(Pattern::AnyOrder),
        };
        let pattern = pattern.ok_or_else(|| {
            format!("type `{name}` is unknown; use a name such as `float64`, or a descriptor such as `<f8`")
        })?;
        Ok(Self { name, pattern })
    }
}

/// The descriptor, without a byte order, for one of NumPy's names. Any other text stays as it is.
fn descriptor(name: &str) -> String {
    let sized = SIZED.iter().find_map(|(stem, letter, unit)| {
        let bits: u64 = name.strip_prefix(stem)?.parse().ok()?;
        bits.is_multiple_of(*unit).then(|| format!("{letter}{}", bits / unit))
    });
    sized.unwrap_or_else(|| {
        name.replace("bool", "b1").replace("datetime64", "M8").replace("timedelta64", "m8")
    })
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.name)
    }
}

impl DataType {
    pub fn fits(&self, dtype: &DType) -> bool {
        let is_alike = |found: &TypeStr, wanted: &TypeStr| {
            (found.kind, found.size, &found.unit) == (wanted.kind, wanted.size, &wanted.unit)
        };
        match (dtype, &self.pattern) {
            (DType::Plain(found), Pattern::AnyWidth(kind)) => found.kind == *kind,
            (DType::Plain(found), Pattern::AnyOrder(wanted)) => is_alike(found, wanted),
            (DType::Plain(found), Pattern::Exactly(wanted)) => {
                is_alike(found, wanted) && found.order() == wanted.order()
            }
            (DType::Record(_), Pattern::AnyWidth(_)) => false,
            // NumPy names a record by its size alone: `V12`, or `void96`.
            (DType::Record(_), Pattern::AnyOrder(wanted) | Pattern::Exactly(wanted)) => {
                wanted.kind == 'V' && dtype.bytes() == Some(wanted.size)
            }
        }
    }
}

/// NumPy gives a record no order of its own.
pub fn has_byte_order(dtype: &DType, declared: ByteOrder) -> bool {
    match dtype {
        DType::Plain(found) => [declared, ByteOrder::NotApplicable].contains(&found.order()),
        DType::Record(fields) => {
            declared == ByteOrder::NotApplicable
                || fields.iter().all(|(field, _)| has_byte_order(field, declared))
        }
    }
}
