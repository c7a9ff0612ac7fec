//! The launcher `local`: the worker runs on this machine, with the user's rights.

use metewand_plugin_api::{Catalog, Launch, Launcher, Process, Result, local};

pub fn catalog() -> Catalog {
    Catalog::new(env!("CARGO_PKG_VERSION"))
        .launcher("local", |setup| setup.no_options().map(|()| Local))
}

struct Local;

impl Launcher for Local {
    fn launch(&self, launch: Launch) -> Result<Box<dyn Process>> {
        local::spawn(launch)
    }
}
