//! What an attempt costs with each SDK, beside plain workers in the same language.

use std::time::Duration;

use anyhow::Result;

use crate::comparison::{Comparison, Side};
use crate::host::Host;
use crate::worker;

const ATTEMPTS: u32 = 10_000;

pub const PYTHON: Comparison = Comparison::new(
    "python-sdk",
    1.5,
    Side { label: "Python SDK", run: |host| python(host, "with_sdk.py") },
    Side { label: "raw Python", run: |host| python(host, "without_sdk.py") },
);

pub const RUST: Comparison = Comparison::new(
    "rust-sdk",
    1.2,
    Side { label: "Rust SDK", run: |host| time(host, &worker::program()?, "with-sdk") },
    Side { label: "raw Rust", run: |host| time(host, &worker::program()?, "without-sdk") },
);

fn python(host: &Host, script: &str) -> Result<Duration> {
    time(host, "python3", &format!("{}/python/{script}", env!("CARGO_MANIFEST_DIR")))
}

fn time(host: &Host, program: &str, argument: &str) -> Result<Duration> {
    let [implementation, evaluator] =
        ["implementation", "evaluator"].map(|role| [program, argument, role]);
    let manifest = worker::manifest_with(&implementation, &evaluator, ATTEMPTS)?;
    Ok(host.time(&manifest, ATTEMPTS)? / ATTEMPTS)
}
