//! The behaviour of `worker_sdk`, one module for each topic.

#[path = "../../examples/conformance/roles.rs"]
mod roles;
mod script;

mod curves;
mod dependencies;
mod descriptors;
mod evaluator;
mod failures;
mod files;
mod lifecycle;
mod materializer;
mod outputs;
mod vectors;
