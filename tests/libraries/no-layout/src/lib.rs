//! A plugin without layout information.

use abi_stable::library::CheckTypeLayout;

#[path = "../../foreign.rs"]
pub mod foreign;

const LAYOUT: CheckTypeLayout = CheckTypeLayout::No;
