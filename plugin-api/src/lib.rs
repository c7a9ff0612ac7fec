//! Launchers, transports and validators for Metewand, in safe Rust.
//!
//! Implement [`Launcher`], [`Transport`] or [`Validator`], list it in a [`Catalog`], and
//! [`export!`] that from a `cdylib` crate:
//!
//! ```
//! use metewand_plugin_api::{Catalog, Finding, Result, Subject, Validator};
//!
//! struct NoFiles;
//!
//! impl Validator for NoFiles {
//!     fn validate(&self, subject: &Subject) -> Result<Vec<Finding>> {
//!         let files = subject.document["files"].as_array().into_iter().flatten();
//!         Ok(files.map(|file| Finding::new(format!("{} is not allowed", file["path"]))).collect())
//!     }
//! }
//!
//! fn catalog() -> Catalog {
//!     Catalog::new("0.1.0").validator("no-files", |_setup| Ok(NoFiles))
//! }
//!
//! metewand_plugin_api::export!(catalog);
//! ```
//!
//! The host owns the order of requests, deadlines, logs and the clock, so no call may wait for a
//! worker. A panic in a plugin becomes an [`Error`]; it does not reach the host.

#[doc(hidden)]
pub mod abi;
mod catalog;
pub mod conformance;
mod error;
mod launcher;
#[cfg(feature = "loader")]
pub mod loader;
pub mod local;
mod pipes;
mod transport;
mod validator;

pub use abi::Library;
pub use catalog::{Catalog, Kind, PluginInfo, Setup};
pub use error::{Error, Result};
pub use launcher::{
    Exit, Launch, Launcher, Process, ProcessDescriptors, Signal, Usage, UsageQuery,
};
pub use metewand_protocol::json::Object;
pub use metewand_protocol::{Digest, READ_FD_VARIABLE, Role, WRITE_FD_VARIABLE};
pub use pipes::pipes;
pub use serde_json;
pub use transport::{Attachment, Channel, ChannelDescriptors, FramingFault, Received, Transport};
pub use validator::{Finding, Subject, Validator};

/// The version of this interface. A host loads plugins that share its first number.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
