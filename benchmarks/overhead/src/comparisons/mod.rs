//! The rows of the table, one file for each topic.

mod attempt;
mod loaded_plugins;
mod sdks;

use crate::comparison::Comparison;

pub const ALL: &[Comparison] =
    &[attempt::COMPARISON, loaded_plugins::COMPARISON, sdks::PYTHON, sdks::RUST];
