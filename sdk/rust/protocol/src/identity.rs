//! The identities that the host gives to workers and problems: a prefix and a
//! digest, which workers treat as opaque.

use std::fmt;
use std::str::FromStr;

use crate::Digest;
use crate::declare::as_text;

/// A text that does not spell an identity.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this identity is written as `{prefix}` and 64 lowercase hex digits")]
pub struct IdentityError {
    prefix: &'static str,
}

macro_rules! identity {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(String);

        impl $name {
            pub fn new(digest: Digest) -> Self {
                Self(format!("{}{digest}", $prefix))
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.pad(&self.0)
            }
        }

        impl FromStr for $name {
            type Err = IdentityError;

            fn from_str(text: &str) -> Result<Self, IdentityError> {
                match text.strip_prefix($prefix).map(Digest::from_str) {
                    Some(Ok(_)) => Ok(Self(text.to_owned())),
                    _ => Err(IdentityError { prefix: $prefix }),
                }
            }
        }

        as_text!($name);
    };
}

identity! {
    /// Names a worker as the host resolved it.
    WorkerId, "mw1-resolved-worker-"
}

identity! {
    /// Names what a problem asks for and how its results are judged.
    ProblemContractId, "mw1-problem-contract-"
}
