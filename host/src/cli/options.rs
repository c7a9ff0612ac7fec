//! The options that several commands share.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};

use crate::manifest::{self, Benchmark, Override};
use crate::store::Store;
use crate::terminal::{printable, printable_json, printable_styled};

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Output {
    /// Text for people
    #[default]
    Text,
    /// One JSON document
    Json,
}

impl Output {
    pub fn print<T: serde::Serialize>(
        self,
        json: impl FnOnce() -> T,
        text: impl FnOnce() -> String,
    ) -> Result<()> {
        let printed = match self {
            Self::Text => printable_styled(&text()).into_owned(),
            Self::Json => {
                printable_json(&serde_json::to_string_pretty(&json())?).into_owned() + "\n"
            }
        };
        unless_reader_left(
            anstream::stdout()
                .write_all(printed.as_bytes())
                .context("cannot write to standard output"),
        )
    }
}

/// A reader that has seen enough, such as `head`, is no error.
pub fn unless_reader_left(written: Result<()>) -> Result<()> {
    written.or_else(|error| match error.root_cause().downcast_ref::<io::Error>() {
        Some(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        _ => Err(error),
    })
}

#[derive(Args)]
pub struct ManifestOptions {
    /// A manifest, or its folder
    #[arg(default_value = ".")]
    pub path: PathBuf,
    /// Override a key of the manifest, such as run.repetitions=10
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<Override>,
}

impl ManifestOptions {
    pub fn load(&self) -> Result<Benchmark> {
        Ok(Benchmark::load(&self.path, &self.set)?)
    }
}

#[derive(Args)]
pub struct OutputDir {
    /// The folder of the results [default: .metewand beside the manifest]
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
}

impl OutputDir {
    pub fn is_given(&self) -> bool {
        self.output_dir.is_some()
    }

    pub fn beside(&self, path: &Path) -> PathBuf {
        self.output_dir
            .clone()
            .unwrap_or_else(|| manifest::locate(path).with_file_name(".metewand"))
    }
}

/// Where a command that only reads finds the results.
#[derive(Args)]
pub struct StoreOptions {
    /// A manifest, or its folder
    #[arg(default_value = ".")]
    path: PathBuf,
    #[command(flatten)]
    output_dir: OutputDir,
    /// Read what this run measured, in place of the current results. See `runs`
    #[arg(long, value_name = "ID")]
    pub run: Option<String>,
}

impl StoreOptions {
    pub fn dir(&self) -> PathBuf {
        self.output_dir.beside(&self.path)
    }

    pub fn manifest(&self) -> PathBuf {
        manifest::locate(&self.path)
    }

    pub fn open(&self) -> Result<Store> {
        let store = Store::open(&self.dir())?;
        let Some(run) = &self.run else { return Ok(store) };
        let unknown = || {
            super::exit::WrongUsage(format!(
                "`{run}` does not name one run; `metewand runs` lists them"
            ))
        };
        Ok(store.narrowed_to(run)?.ok_or_else(unknown)?)
    }
}

/// How to ask about a failure, in a form that works from the current folder.
pub fn explain_hint(dir: &Path) -> String {
    let dir = dir.to_string_lossy();
    let option = if dir == ".metewand" {
        String::new()
    } else {
        format!(" --output-dir {}", shlex::try_quote(&dir).unwrap_or_default())
    };
    printable(format!("For the whole story of a failure: metewand explain ID{option}")) + "\n"
}
