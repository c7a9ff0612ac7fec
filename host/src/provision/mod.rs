//! Gets the declared workers ready before anything is timed: snapshots, environments, builds,
//! downloads, and the command that each form comes down to.

mod build;
mod conda;
mod download;
mod environments;
mod errand;
mod executable;
mod installed;
mod interpreter;
mod mentions;
mod pin;
mod probe;
mod script;
pub mod seen_files;
mod unlisted;
mod workshop;

use std::path::{Path, PathBuf};

use crate::manifest::{Benchmark, Key};
use crate::record::Fault;
use crate::store::Store;
use crate::system::Signals;
use crate::worker::Secrets;
pub use download::fetch;
pub use pin::{Pin, Pins};
pub use workshop::{Commission, Workshop};

/// What provisioning borrows from the run.
#[derive(Clone, Copy)]
pub struct Site<'w> {
    pub benchmark: &'w Benchmark,
    pub store: &'w Store,
    pub secrets: &'w Secrets,
    pub signals: &'w Signals,
    /// Holds what is made once and serves many runs.
    pub cache: &'w Path,
    pub machine: &'w str,
    /// Build again what has been built.
    pub fresh: bool,
    /// Whether the attempts run as Slurm tasks, for each of which the scheduler chooses devices.
    pub is_for_slurm: bool,
    /// What another run has pinned down for this one.
    pub pins: Option<&'w Pins>,
    /// Folders that a confined worker must not see into.
    pub private: &'w [PathBuf],
    pub announce: &'w dyn Fn(Notice) -> anyhow::Result<()>,
}

pub enum Notice<'a> {
    Making(String),
    Downloaded {
        bytes: u64,
        of: Option<u64>,
    },
    /// The part at this key could not be made ready. Its attempts will fail with this fault.
    Failed(&'a Key, &'a Fault),
}

/// Keeps other runs out of `folder` of the cache until it is dropped.
fn lock(folder: &Path) -> anyhow::Result<std::fs::File> {
    crate::system::private_folder(folder)?;
    let lock =
        std::fs::File::create(folder.join("lock")).and_then(|lock| lock.lock().map(|()| lock));
    anyhow::Context::with_context(lock, || format!("cannot lock {}", folder.display()))
}
