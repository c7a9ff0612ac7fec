//! Workers as running processes: starting one, talking to it, and ending it.

mod blueprint;
mod child;
mod connection;
mod faults;
mod gauge;
mod halt;
mod history;
mod inputs;
mod logs;
mod process;
mod secrets;
pub mod variables;
mod workspace;

pub use blueprint::{Blueprint, LAUNCH_ADVICE, lay_out, manifest_place};
pub use child::{Break, Child};
pub use faults::{ending, over_memory_limit};
pub use halt::{Halt, Halted};
pub use history::{History, SetupSpan};
pub use process::{Folder, Place, Timed, Worker};
pub use secrets::{Secrets, mask_path, unmask_path};
pub use workspace::{Contents, Leftovers, contents};
