//! Runs a program of a worker's before the worker starts, to ask it something. The programs of a
//! sandboxed worker run in its sandbox.

use std::path::PathBuf;

use metewand_plugin_api::{Launch, Launcher, local};

use super::{Commission, Site, errand};
use crate::worker::Secrets;
use crate::worker::variables::Variables;

#[derive(Clone, Copy)]
pub struct Probe<'p> {
    pub commission: &'p Commission<'p>,
    pub site: Site<'p>,
}

impl Probe<'_> {
    pub fn sandbox(&self) -> Option<&dyn Launcher> {
        let launcher = &self.commission.adapters.launcher;
        (launcher.about.record.name == "sandbox").then_some(&*launcher.instance)
    }

    /// What the command prints, if it succeeds.
    pub fn output(
        &self,
        command: &[&str],
        environment: Variables,
        read_only: Vec<PathBuf>,
        writable: Vec<PathBuf>,
    ) -> Option<String> {
        let command = command.iter().map(|word| word.to_string()).collect();
        let launch = Launch {
            environment,
            read_only,
            writable,
            private: self.site.private.to_vec(),
            ..Launch::new(self.commission.declared.role, command, "/usr".into())
        };
        let launched = match self.sandbox() {
            Some(sandbox) => sandbox.launch(launch),
            None => local::spawn(launch),
        };
        errand::await_success(launched, &Secrets::default(), self.site.signals).ok()?.ok()
    }
}
