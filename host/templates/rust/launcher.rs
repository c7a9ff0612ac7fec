//! A launcher decides where and how a worker's process runs.

#![forbid(unsafe_code)]

use std::collections::BTreeMap;

use metewand_plugin_api::{Catalog, Launch, Launcher, Process, Result, local};
use serde::Deserialize;

fn catalog() -> Catalog {
    Catalog::new(env!("CARGO_PKG_VERSION")).launcher(NAME, |setup| setup.options::<Plugin>())
}

metewand_plugin_api::export!(catalog);

const NAME: &str = "@NAME@";

/// The manifest's `options`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Plugin {
    #[serde(default)]
    env: BTreeMap<String, String>,
}

impl Launcher for Plugin {
    fn launch(&self, mut launch: Launch) -> Result<Box<dyn Process>> {
        // Change the command, the environment or the cores here.
        launch.environment.extend(self.env.clone());
        local::spawn(launch)
    }
}

#[cfg(test)]
mod tests {
    use metewand_plugin_api::serde_json::json;

    #[test]
    fn it_conforms() {
        metewand_plugin_api::conformance::check(super::catalog(), json!({}));
    }
}
