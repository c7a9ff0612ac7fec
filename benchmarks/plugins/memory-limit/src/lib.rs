//! The launcher `memory-limit`: a worker that asks for more than `mebibytes` is refused the
//! memory, so it fails instead of pushing the machine into swap.

#![forbid(unsafe_code)]

use std::num::NonZeroU32;

use metewand_plugin_api::{Catalog, Launch, Launcher, Process, Result, local};
use serde::Deserialize;

fn catalog() -> Catalog {
    Catalog::new(env!("CARGO_PKG_VERSION"))
        .launcher("memory-limit", |setup| setup.options::<MemoryLimit>())
}

metewand_plugin_api::export!(catalog);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MemoryLimit {
    mebibytes: NonZeroU32,
}

impl Launcher for MemoryLimit {
    fn launch(&self, mut launch: Launch) -> Result<Box<dyn Process>> {
        let kibibytes = u64::from(self.mebibytes.get()) * 1024;
        let script = format!("ulimit -v {kibibytes} && exec \"$@\"");
        launch.command.splice(..0, ["/bin/sh", "-c", &script, "sh"].map(str::to_owned));
        local::spawn(launch)
    }
}

#[test]
fn it_conforms() {
    let options = metewand_plugin_api::serde_json::json!({"mebibytes": 256});
    metewand_plugin_api::conformance::check(catalog(), options);
}
