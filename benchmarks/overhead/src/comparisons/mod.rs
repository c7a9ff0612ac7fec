//! The rows of the table, one file for each topic.

mod afterwards;
mod attempt;
mod benchopt;
mod dataset;
mod growth;
pub mod jobs;
mod loaded_plugins;
mod sdks;

use crate::comparison::Comparison;

pub fn all() -> impl Iterator<Item = &'static Comparison> {
    TARGETS.iter().chain(afterwards::ALL).chain(growth::ALL)
}

const TARGETS: &[Comparison] = &[
    benchopt::MANY,
    benchopt::GRID,
    benchopt::ONE,
    benchopt::RERUN,
    attempt::COST,
    #[cfg(target_os = "linux")]
    attempt::PINNED,
    attempt::CLOCK,
    attempt::PROGRAM,
    dataset::ATTEMPT,
    dataset::PUBLISHING,
    attempt::MILLION,
    jobs::COMPARISON,
    loaded_plugins::COMPARISON,
    sdks::PYTHON,
    sdks::RUST,
];
