//! What it costs for each attempt to load the default plugins from shared libraries.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::comparison::{Comparison, Side};
use crate::worker;

const ATTEMPTS: u32 = 10_000;
const DEFAULTS: [&str; 3] = ["local", "pipe", "schema"];

pub const COMPARISON: Comparison = Comparison::new(
    "loaded-plugins",
    1.05,
    Side {
        label: "shared libraries",
        run: |host| {
            let manifest = worker::manifest(ATTEMPTS)? + &libraries()?;
            Ok(host.time(&manifest, ATTEMPTS)? / ATTEMPTS)
        },
    },
    Side {
        label: "built in",
        run: |host| Ok(host.time(&worker::manifest(ATTEMPTS)?, ATTEMPTS)? / ATTEMPTS),
    },
);

/// Builds the libraries, which land beside this program, and gives the table that chooses them.
fn libraries() -> Result<String> {
    let status = Command::new(env!("CARGO"))
        .args(["build", "--release", "--quiet"])
        .args(DEFAULTS.map(|name| format!("--package=metewand-plugin-{name}-shared")))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .status()?;
    ensure!(status.success(), "cannot build the plugins' libraries: cargo ended with {status}");
    let program = std::env::current_exe()?;
    let [local, pipe, schema] = DEFAULTS.map(|name| {
        let path = program.with_file_name(format!("{DLL_PREFIX}metewand_{name}{DLL_SUFFIX}"));
        format!("{{ path = {} }}", json!(path.to_string_lossy()))
    });
    Ok(format!("[plugins]\nlauncher = {local}\ntransport = {pipe}\nvalidators = [{schema}]\n"))
}
