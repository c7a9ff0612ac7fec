//! An element type as people name it, and whether an array's type is that one.

use std::fmt;

use metewand_protocol::ByteOrder;
use npyz::{DType, Endianness, TypeChar, TypeStr};
use serde::Deserialize;

/// NumPy's names that end in a number of bits: the stem, the descriptor's letter, and the bits in
/// each unit of the descriptor's size.
const SIZED: [(&str, char, u64); 6] = [
    ("int", 'i', 8),
    ("uint", 'u', 8),
    ("float", 'f', 8),
    ("complex", 'c', 8),
    ("bytes", 'S', 8),
    ("str", 'U', 32),
];

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct DataType {
    name: String,
    pattern: Pattern,
}

enum Pattern {
    AnyWidth(TypeChar),
    AnyOrder(TypeStr),
    Exactly(TypeStr),
}

impl TryFrom<String> for DataType {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let pattern = match name.as_str() {
            "str" => Some(Pattern::AnyWidth(TypeChar::UnicodeStr)),
            "bytes" => Some(Pattern::AnyWidth(TypeChar::ByteStr)),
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
        let DType::Plain(found) = dtype else { return false };
        let unordered = |it: &TypeStr| (it.type_char(), it.size_field(), it.time_units());
        match &self.pattern {
            Pattern::AnyWidth(kind) => found.type_char() == *kind,
            Pattern::AnyOrder(wanted) => unordered(found) == unordered(wanted),
            Pattern::Exactly(wanted) => {
                unordered(found) == unordered(wanted) && order(found) == order(wanted)
            }
        }
    }
}

/// Single bytes read the same in any order, and NumPy gives a record no order of its own.
pub fn has_byte_order(dtype: &DType, declared: ByteOrder) -> bool {
    match dtype {
        DType::Plain(found) => [declared, ByteOrder::NotApplicable].contains(&order(found)),
        DType::Array(_, element) => has_byte_order(element, declared),
        DType::Record(fields) => {
            declared == ByteOrder::NotApplicable
                || fields.iter().all(|field| has_byte_order(&field.dtype, declared))
        }
    }
}

fn order(plain: &TypeStr) -> ByteOrder {
    let is_bytes = matches!(plain.type_char(), TypeChar::ByteStr | TypeChar::RawData);
    match plain.endianness() {
        _ if is_bytes || plain.num_bytes() == Some(1) => ByteOrder::NotApplicable,
        Endianness::Little => ByteOrder::Little,
        Endianness::Big => ByteOrder::Big,
        Endianness::Irrelevant => ByteOrder::NotApplicable,
    }
}
