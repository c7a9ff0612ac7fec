//! The rows of the table, one file for each topic.

mod attempt;
mod sdks;

use crate::comparison::Comparison;

pub const ALL: &[Comparison] = &[attempt::COMPARISON, sdks::PYTHON, sdks::RUST];
