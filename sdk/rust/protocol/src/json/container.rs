//! An array or object that the canonical writer has opened.

use serde::ser::{self, Error as _, Serialize};

use super::members::{self, Member};
use super::write::{Writer, Written};
use super::{JsonError, descend};

pub(super) struct Container<'a> {
    out: &'a mut Vec<u8>,
    depth: usize,
    /// Where the first item begins.
    start: usize,
    /// Empty for an array.
    members: Vec<Member>,
    bracket: u8,
    /// An enum's content is wrapped as `{"Variant": content}`.
    in_variant: bool,
}

impl<'a> Container<'a> {
    pub(super) fn array(writer: Writer<'a>, variant: Option<&str>) -> Result<Self, JsonError> {
        Self::open(writer, variant, *b"[]")
    }

    pub(super) fn object(writer: Writer<'a>, variant: Option<&str>) -> Result<Self, JsonError> {
        Self::open(writer, variant, *b"{}")
    }

    fn open(
        writer: Writer<'a>,
        variant: Option<&str>,
        brackets: [u8; 2],
    ) -> Result<Self, JsonError> {
        let Writer { out, mut depth } = writer;
        if let Some(variant) = variant {
            depth = descend(depth)?;
            out.push(b'{');
            variant.serialize(Writer { out, depth })?;
            out.push(b':');
        }
        out.push(brackets[0]);
        Ok(Self {
            depth: descend(depth)?,
            start: out.len(),
            out,
            members: Vec::new(),
            bracket: brackets[1],
            in_variant: variant.is_some(),
        })
    }

    fn separate(&mut self) {
        if self.out.len() > self.start {
            self.out.push(b',');
        }
    }

    fn write<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        value.serialize(Writer { out: self.out, depth: self.depth })
    }

    fn close(self) -> Written {
        members::sort(&self.members, self.out)?;
        self.out.push(self.bracket);
        if self.in_variant {
            self.out.push(b'}');
        }
        Ok(())
    }
}

impl ser::SerializeMap for Container<'_> {
    type Ok = ();
    type Error = JsonError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written {
        self.separate();
        let start = self.out.len();
        self.write(key)?;
        match self.out.get(start) {
            Some(b'"') => {}
            Some(b'-' | b'0'..=b'9' | b't' | b'f') => {
                self.out.insert(start, b'"');
                self.out.push(b'"');
            }
            _ => {
                return Err(JsonError::custom("a map's keys must be strings, numbers or booleans"));
            }
        }
        let colon = self.out.len();
        self.members.push(Member { start, colon, end: colon });
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.out.push(b':');
        self.write(value)?;
        if let Some(member) = self.members.last_mut() {
            member.end = self.out.len();
        }
        Ok(())
    }

    fn end(self) -> Written {
        self.close()
    }
}

macro_rules! as_array {
    ($($trait:ident::$method:ident),*) => {$(
        impl ser::$trait for Container<'_> {
            type Ok = ();
            type Error = JsonError;

            fn $method<T: Serialize + ?Sized>(&mut self, item: &T) -> Written {
                self.separate();
                self.write(item)
            }

            fn end(self) -> Written {
                self.close()
            }
        }
    )*};
}

macro_rules! as_object {
    ($($trait:ident),*) => {$(
        impl ser::$trait for Container<'_> {
            type Ok = ();
            type Error = JsonError;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &str, value: &T) -> Written {
                ser::SerializeMap::serialize_entry(self, key, value)
            }

            fn end(self) -> Written {
                self.close()
            }
        }
    )*};
}

as_array!(
    SerializeSeq::serialize_element,
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field
);
as_object!(SerializeStruct, SerializeStructVariant);
