//! The rows of the table, one file each.

mod attempt;

use crate::comparison::Comparison;

pub const ALL: &[Comparison] = &[attempt::COMPARISON];
