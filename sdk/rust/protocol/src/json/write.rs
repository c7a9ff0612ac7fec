//! A Serde serializer that writes RFC 8785 and checks the domain in the same
//! pass. Rust's types take the shapes that serde_json gives them.

use serde::ser::{Error as _, Serialize, Serializer};

use super::JsonError;
use super::container::Container;
use super::number::Number;

/// Appends the canonical form of `value`. After an error, `out` holds a fragment.
pub(crate) fn append_canonical<T: Serialize + ?Sized>(value: &T, out: &mut Vec<u8>) -> Written {
    value.serialize(Writer { out, depth: 0 })
}

pub(super) type Written = Result<(), JsonError>;
type Opened<'a> = Result<Container<'a>, JsonError>;

/// Writes one value, inside `depth` containers.
pub(super) struct Writer<'a> {
    pub(super) out: &'a mut Vec<u8>,
    pub(super) depth: usize,
}

impl Writer<'_> {
    /// For the scalars that serde_json spells as RFC 8785 does.
    fn scalar(self, value: impl Serialize) -> Written {
        serde_json::to_writer(self.out, &value).map_err(JsonError::custom)
    }

    fn number(self, number: Number) -> Written {
        match number {
            Number::Integer(integer) => self.scalar(integer),
            Number::Fraction(fraction) => {
                let mut buffer = ryu_js::Buffer::new();
                self.out.extend(buffer.format_finite(fraction).as_bytes());
                Ok(())
            }
        }
    }
}

macro_rules! integers {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(self, value: $type) -> Written {
            self.number(Number::from_integer(value)?)
        }
    )*};
}

impl<'a> Serializer for Writer<'a> {
    type Ok = ();
    type Error = JsonError;
    type SerializeSeq = Container<'a>;
    type SerializeTuple = Container<'a>;
    type SerializeTupleStruct = Container<'a>;
    type SerializeTupleVariant = Container<'a>;
    type SerializeMap = Container<'a>;
    type SerializeStruct = Container<'a>;
    type SerializeStructVariant = Container<'a>;

    integers!(serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64);
    integers!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64);
    integers!(serialize_i128: i128, serialize_u128: u128);

    fn serialize_f32(self, value: f32) -> Written {
        self.serialize_f64(value.into())
    }

    fn serialize_f64(self, value: f64) -> Written {
        self.number(Number::from_float(value)?)
    }

    fn serialize_bool(self, value: bool) -> Written {
        self.scalar(value)
    }

    fn serialize_char(self, value: char) -> Written {
        self.scalar(value)
    }

    fn serialize_str(self, value: &str) -> Written {
        self.scalar(value)
    }

    fn serialize_bytes(self, value: &[u8]) -> Written {
        self.collect_seq(value)
    }

    fn serialize_unit(self) -> Written {
        self.scalar(())
    }

    fn serialize_none(self) -> Written {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_unit_struct(self, _: &str) -> Written {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Written {
        self.scalar(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Written {
        self.collect_map([(variant, value)])
    }

    fn serialize_seq(self, _: Option<usize>) -> Opened<'a> {
        Container::array(self, None)
    }

    fn serialize_tuple(self, _: usize) -> Opened<'a> {
        Container::array(self, None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Opened<'a> {
        Container::array(self, None)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, variant: &str, _: usize) -> Opened<'a> {
        Container::array(self, Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Opened<'a> {
        Container::object(self, None)
    }

    fn serialize_struct(self, name: &str, _: usize) -> Opened<'a> {
        // serde_json disguises unparsed text as a struct, which is not its value.
        if name.starts_with("$serde_json::private") {
            return Err(JsonError::custom(
                "serde_json's `RawValue` and `arbitrary_precision` are not supported",
            ));
        }
        Container::object(self, None)
    }

    fn serialize_struct_variant(self, _: &str, _: u32, variant: &str, _: usize) -> Opened<'a> {
        Container::object(self, Some(variant))
    }
}
