//! Finds the plugins that a manifest chooses and sets each up, before anything runs.

mod lineup;
mod registry;

use metewand_protocol::Role;

use crate::record::{Failure, Fault, Phase, PluginRecord};
pub use lineup::{Adapters, Lineup, ProblemPlugins, Validators};

/// A plugin that is set up for one role.
pub struct Plugin<T: ?Sized> {
    pub about: About,
    pub instance: Box<T>,
}

pub struct About {
    pub record: PluginRecord,
    /// The library's path; None for a built-in plugin.
    pub origin: Option<std::path::PathBuf>,
    pub role: Role,
}

impl std::fmt::Display for About {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the {} `{}`", self.record.kind, self.record.name)
    }
}

impl About {
    /// The fault of an attempt during which this plugin failed.
    pub fn fault(&self, phase: Phase, error: impl std::fmt::Display) -> Fault {
        Fault::new(Failure::PluginError, phase, format!("{self} failed: {error}"))
            .advice("The fault lies in the plugin, not in the benchmark's workers. Mend it, or choose another in the manifest.")
    }
}
