//! Builds the real binary and times its commands.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Deserializer, Value};
use tempfile::TempDir;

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

    /// A benchmark in a new folder.
    pub fn bench(&self, manifest: &str) -> Result<Bench<'_>> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("metewand.toml"), manifest)?;
        Ok(Bench { host: self, folder })
    }

    /// The time of the whole of `host run` in a new folder.
    pub fn time(&self, manifest: &str, attempts: u32) -> Result<Duration> {
        self.bench(manifest)?.time(&[], attempts)
    }
}

pub struct Bench<'a> {
    host: &'a Host,
    pub folder: TempDir,
}

impl Bench<'_> {
    /// The time of the whole of `host run`. It is an error unless the store then holds that many
    /// `ok` attempts, since a host that fails is quick.
    pub fn time(&self, options: &[&str], attempts: u32) -> Result<Duration> {
        let elapsed = time_of(self.command(&["host", "run"]).args(options))?;
        self.require(attempts)?;
        Ok(elapsed)
    }

    pub fn require(&self, attempts: u32) -> Result<()> {
        let status = stdout_of(&mut self.command(&["status", "--output", "json"]))?;
        let counts = &serde_json::from_slice::<Value>(&status)?["counts"];
        ensure!(
            counts["ok"] == attempts,
            "the host should have recorded {attempts} ok attempts, but counts {counts}"
        );
        Ok(())
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.host.executable);
        command.args(arguments).current_dir(&self.folder);
        command
    }
}

pub fn time_of(command: &mut Command) -> Result<Duration> {
    let start = Instant::now();
    stdout_of(command)?;
    Ok(start.elapsed())
}

pub fn stdout_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} ended with {}\n{stderr}", output.status);
    Ok(output.stdout)
}
