//! Workers as running processes: getting one ready, starting it, talking to it, and ending it.

mod blueprint;
mod build;
mod child;
mod connection;
mod environment;
mod executable;
mod faults;
mod halt;
mod logs;
mod process;
mod python;
mod workshop;

pub use blueprint::Blueprint;
pub use environment::Secrets;
pub use halt::{Halt, Halted};
pub use process::{Folders, Worker};
pub use workshop::{Commission, Notice, Site, Workshop};
