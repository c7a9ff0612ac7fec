//! A plugin for another version of the interface.

use abi_stable::library::CheckTypeLayout;

#[path = "../../foreign.rs"]
pub mod foreign;

const LAYOUT: CheckTypeLayout = CheckTypeLayout::Yes;
