//! Workers as running processes: starting one, talking to it, and ending it.

mod blueprint;
mod connection;
mod environment;
mod executable;
mod faults;
mod halt;
mod logs;
mod process;

pub use blueprint::Blueprint;
pub use environment::Secrets;
pub use executable::Interpreters;
pub use halt::{Halt, Halted};
pub use process::{Folders, Worker};
