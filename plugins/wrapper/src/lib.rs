//! The launcher `wrapper`: puts `options.command`, such as `taskset -c 2`, before the worker's own.

use metewand_plugin_api::{Catalog, Error, Launch, Launcher, Process, Result, Setup, local};
use serde::Deserialize;

pub fn catalog() -> Catalog {
    Catalog::new(env!("CARGO_PKG_VERSION")).launcher("wrapper", Wrapper::new)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wrapper {
    command: Vec<String>,
}

impl Wrapper {
    fn new(setup: &Setup) -> Result<Self> {
        let Self { mut command } = setup.options()?;
        let (program, arguments) = command.split_first_mut().ok_or_else(|| {
            Error::misconfigured("`command` is empty; name the program to run workers under")
        })?;
        let found = which::which_in(&*program, std::env::var_os("PATH"), &setup.benchmark_dir);
        let found = found.map_err(|_| {
            Error::misconfigured(format!(
                "there is no executable `{program}`; install it, or give its path"
            ))
        })?;
        *program = found.to_string_lossy().into_owned();
        // The wrapper starts in the worker's copy of its sources, which lacks the wrapper's files.
        for argument in arguments {
            let beside_manifest = setup.benchmark_dir.join(&*argument);
            if beside_manifest.is_file() {
                *argument = beside_manifest.to_string_lossy().into_owned();
            }
        }
        Ok(Self { command })
    }
}

impl Launcher for Wrapper {
    fn launch(&self, mut launch: Launch) -> Result<Box<dyn Process>> {
        launch.command.splice(..0, self.command.iter().cloned());
        local::spawn(launch)
    }
}
