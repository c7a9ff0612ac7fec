//! The Metewand host. There is one way through it, and each stage knows only those before it:
//!
//! ```text
//! manifest → plan → run ──events──→ store → results → terminal
//!                    └─ plugins → worker
//! ```
//!
//! `record` holds the data that passes from the run through the store, `system` what is asked of
//! the operating system, and `cli` the commands that string the stages together.

mod bundle;
pub mod cli;
mod compare;
mod export;
mod manifest;
mod plan;
mod plugins;
mod program;
mod provision;
mod record;
mod report;
mod results;
mod run;
mod scaffold;
mod slurm;
mod store;
mod system;
mod terminal;
mod worker;
