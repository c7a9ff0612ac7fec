//! The launcher `local`, on real processes that are watched through `/proc`.

#![cfg(target_os = "linux")]

mod conditions;
mod refusals;
mod sweeping;
mod worker;
