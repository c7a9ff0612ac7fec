//! End-to-end tests of the real binary, one module for each topic. `builder` writes their
//! benchmarks, and `worker.py` plays the workers.

mod builder;

mod arrays;
mod building;
mod capabilities;
mod checking;
mod commands;
mod curves;
mod datasets;
mod downloads;
mod environment;
mod environments;
mod examples;
mod exports;
mod failures;
mod fairness;
mod first_steps;
mod fixtures;
mod functions;
mod launchers;
mod mistakes;
mod outputs;
mod plan;
mod plugin_example;
mod plugin_faults;
mod plugin_loading;
mod plugin_scaffolds;
mod plugins;
mod programs;
mod r;
mod reuse;
mod sandbox;
mod scaffolding;
mod sdks;
mod shards;
mod slurm;
mod stopping;
mod store;
mod summary;
mod text;
mod timing;
mod values;
