//! The rows of the table, one file for each topic.

mod attempt;
mod benchopt;
mod dataset;
pub mod jobs;
mod loaded_plugins;
mod sdks;

use crate::comparison::Comparison;

pub const ALL: &[Comparison] = &[
    benchopt::MANY,
    benchopt::GRID,
    benchopt::ONE,
    benchopt::RERUN,
    attempt::COST,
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
