//! Runs Python on the SDK's sources.

mod differential;
mod generate;

use std::path::Path;
use std::process::Command;

/// An interpreter in the SDK's folder.
pub fn python() -> Command {
    let sdk = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../python");
    let mut command = Command::new("python3");
    command.arg("-B").env("PYTHONPATH", sdk.join("src")).current_dir(sdk);
    command
}
