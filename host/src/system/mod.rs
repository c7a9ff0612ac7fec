//! What the host needs from the operating system. All that is Linux-only lies behind `platform`,
//! so that another Unix loses speed and figures rather than the build.

mod copy;
mod cores;
mod file_system;
mod folder;
mod fork;
mod machine;
mod open_files;
mod output_folder;
mod signals;
mod stamp;
mod tree_stamp;

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod platform;

pub use copy::copy_and_hash;
pub use cores::{Seat, seats};
pub use file_system::{has_network_locks, is_on_local_disk};
pub use folder::{is_full, private_folder, remove_tree};
pub use fork::start_by_fork;
pub use machine::{git_commit, machine};
pub use open_files::allow_open_files;
pub use output_folder::{AS_FILE, AS_FOLDER, OutputFolder};
pub use platform::is_noexec;
pub use platform::{Watcher, adopt_orphans, await_child, is_open_for_writing};
pub use signals::Signals;
pub use stamp::Stamp;
pub use tree_stamp::{Reach, tree_stamp};

/// What happened to a watched file or folder.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Touch {
    /// Opened, or anything else that need not have changed it.
    Handled,
    /// Closed after being open for writing, perhaps through a mapping.
    MaybeWritten,
    Written,
}
