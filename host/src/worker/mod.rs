//! Workers as running processes: starting one, talking to it, and ending it.

mod blueprint;
mod child;
mod connection;
mod faults;
mod halt;
mod logs;
mod process;
pub mod variables;

pub use blueprint::{Blueprint, LAUNCH_ADVICE, lay_out, manifest_place};
pub use child::{Break, Child};
pub use faults::ending;
pub use halt::{Halt, Halted};
pub use process::{Folder, Folders, Worker};
pub use variables::Secrets;
