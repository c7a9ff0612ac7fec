//! Macros that declare a wire type once and derive its encoding and its strict
//! decoding from that declaration.

/// A JSON object with fixed fields. Those under `optional` become `Option`s
/// that are left out when `None`; a plain `Option` field is written as null.
/// `where check` names a function that judges the decoded field.
macro_rules! record {
    ($(
        $(#[$meta:meta])*
        pub struct $name:ident {
            $($(#[$doc:meta])* $field:ident: $type:ty $(where $check:path)?,)*
        }
        $(optional {
            $($(#[$optional_doc:meta])* $optional:ident: $optional_type:ty,)*
        })?
    )*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
        pub struct $name {
            $($(#[$doc])* pub $field: $type,)*
            $($(
                $(#[$optional_doc])*
                #[serde(skip_serializing_if = "Option::is_none")]
                pub $optional: Option<$optional_type>,
            )*)?
        }

        impl $crate::Decode for $name {
            fn decode(value: serde_json::Value) -> Result<Self, $crate::ShapeError> {
                #[allow(unused_mut, reason = "a record may have no fields")]
                let mut fields = $crate::shape::Fields($crate::Decode::decode(value)?);
                let record = Self {
                    $($field: fields.required(stringify!($field))?,)*
                    $($($optional: fields.optional(stringify!($optional))?,)*)?
                };
                fields.finish()?;
                $($($check(&record.$field).map_err(|error| error.within(stringify!($field)))?;)?)*
                Ok(record)
            }
        }

        $crate::declare::deserialize_by_decoding!($name);
    )*};
}

/// An enum whose variants are fixed strings on the wire.
macro_rules! words {
    ($(
        $(#[$meta:meta])*
        pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)* }
    )*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            /// The spelling on the wire.
            pub const fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl $crate::Decode for $name {
            fn decode(value: serde_json::Value) -> Result<Self, $crate::ShapeError> {
                match value.as_str() {
                    $(Some($word) => Ok(Self::$variant),)*
                    _ => Err($crate::ShapeError::unexpected(
                        format_args!("one of {:?}", [$($word),*]),
                        &value,
                    )),
                }
            }
        }

        $crate::declare::deserialize_by_decoding!($name);
    )*};
}

/// Puts a type with `Display` and `FromStr` on the wire as a string.
macro_rules! as_text {
    ($name:ident) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl $crate::Decode for $name {
            fn decode(value: serde_json::Value) -> Result<Self, $crate::ShapeError> {
                let text: String = $crate::Decode::decode(value)?;
                text.parse().map_err($crate::ShapeError::invalid)
            }
        }

        $crate::declare::deserialize_by_decoding!($name);
    };
}

/// Makes Serde as strict as the wire.
macro_rules! deserialize_by_decoding {
    ($name:ident) => {
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let value = serde::Deserialize::deserialize(deserializer)?;
                $crate::Decode::decode(value).map_err(serde::de::Error::custom)
            }
        }
    };
}

pub(crate) use {as_text, deserialize_by_decoding, record, words};
