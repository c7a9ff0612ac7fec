//! Builds the real binary and times its commands.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Deserializer, Value};

pub struct Host {
    executable: PathBuf,
}

impl Host {
    pub fn build() -> Result<Self> {
        let messages = stdout_of(
            Command::new(env!("CARGO"))
                .args(["build", "--release", "--package", "metewand-cli"])
                .args(["--bin", "metewand", "--message-format=json-render-diagnostics"])
                .current_dir(env!("CARGO_MANIFEST_DIR"))
                .stderr(Stdio::inherit()),
        )?;
        let executable = Deserializer::from_slice(&messages)
            .into_iter::<Value>()
            .find_map(|message| message.ok()?["executable"].as_str().map(PathBuf::from))
            .context("cargo did not say where it put `metewand`")?;
        Ok(Self { executable })
    }

    /// The time of the whole of `host run` in a new folder. It is an error unless the store then
    /// holds that many `ok` attempts, since a host that fails is quick.
    pub fn time(&self, manifest: &str, attempts: u32) -> Result<Duration> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("metewand.toml"), manifest)?;

        let start = Instant::now();
        self.invoke(folder.path(), &["host", "run"])?;
        let elapsed = start.elapsed();

        let status = self.invoke(folder.path(), &["status", "--output", "json"])?;
        let counts = &serde_json::from_slice::<Value>(&status)?["counts"];
        ensure!(
            counts["ok"] == attempts,
            "the host should have recorded {attempts} ok attempts, but counts {counts}"
        );
        Ok(elapsed)
    }

    fn invoke(&self, folder: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
        stdout_of(Command::new(&self.executable).args(arguments).current_dir(folder))
    }
}

fn stdout_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} ended with {}\n{stderr}", output.status);
    Ok(output.stdout)
}
