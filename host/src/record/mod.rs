//! What a run produces and the store keeps. These types, as JSON, are part of the store's format.

mod attempt;
mod call;
mod fault;
mod point;
mod provenance;
mod series;
mod tree;

use metewand_protocol::Digest;
use serde::Serialize;

pub use crate::manifest::values::from_float;
pub use attempt::{Attempt, Log, Nanos, Outcome, Status, Stream};
pub use call::{Call, Cost, first_call_slack, kinds_differ};
pub use fault::{Failure, Fault, Phase, noun, one_line};
pub use point::{Point, Quality, StopReason, StoredResult, as_float};
pub use provenance::{Definition, Invocation, Machine, PluginRecord, RunRecord, SeenStamps};
pub use series::{Budget, Context, Label, Limits, Parameter, Series};
pub use tree::{Dataset, Tree, TreeFile, tree_of};

/// The digest of a record's JSON. Fields and map keys have a fixed order, so equal records agree.
pub fn identity(record: &impl Serialize) -> Digest {
    Digest::of(&serde_json::to_vec(record).expect("records have only string keys"))
}

/// A short name for something that is identified by `record`.
pub fn short_id(record: &impl Serialize) -> String {
    identity(record).to_string()[..16].to_owned()
}
