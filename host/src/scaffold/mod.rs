//! Writes working parts for a user to change. Nothing that exists is overwritten.

mod adapter;
mod editor;
mod init;
mod plugin;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde::Serialize;

use crate::bundle;
pub use adapter::{Part, add_part};
pub use init::{Starter, init};
pub use plugin::add_plugin;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Language {
    Python,
    Rust,
}

#[derive(Default, Serialize)]
pub struct Scaffolded {
    pub written: Vec<PathBuf>,
    /// What is left for the user to do.
    pub next: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}; nothing was written")]
pub struct CannotScaffold(String);

/// Files that are to be written together, or not at all.
#[derive(Default)]
struct Draft {
    files: Vec<(String, String)>,
    needs_crates: bool,
}

impl Draft {
    /// Adds a file from a template, in which `@NAME@` stands for `name`.
    fn file(&mut self, path: String, template: &str, name: &str) {
        self.needs_crates |= template.contains("@VENDOR@");
        self.files.push((path, template.replace("@NAME@", name).replace("@VENDOR@", &vendor())));
    }

    fn write(self, dir: &Path) -> Result<Vec<PathBuf>> {
        if let Some((path, _)) =
            self.files.iter().find(|(path, _)| dir.join(path).symlink_metadata().is_ok())
        {
            return Err(
                CannotScaffold(format!("{} already exists", dir.join(path).display())).into()
            );
        }
        let mut written = Vec::new();
        for (path, text) in self.files {
            let path = dir.join(path);
            let write = || {
                fs::create_dir_all(path.parent().unwrap_or(dir))?;
                File::create_new(&path)?.write_all(text.as_bytes())
            };
            write().with_context(|| format!("cannot write {}", path.display()))?;
            written.push(path);
        }
        if self.needs_crates && !dir.join(vendor()).exists() {
            bundle::unpack(&bundle::rust_crates(), &dir.join(vendor()))?;
            written.push(dir.join(vendor()));
        }
        Ok(written)
    }
}

/// Where a benchmark keeps its copy of our crates, which are in no registry.
fn vendor() -> String {
    format!("vendor/metewand-{:.8}", bundle::version_of(&bundle::rust_crates()))
}

/// A name is any text. This is as much of it as can be a file, a module and a crate.
fn identifier(name: &str, noun: &str) -> String {
    /// Cargo refuses these, or would confuse them with a dependency.
    const TAKEN: [&str; 7] =
        ["build", "deps", "examples", "incremental", "test", "serde", "serde_json"];
    let words: Vec<_> =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    match format!("{:.60}", words.join("_").to_lowercase()) {
        plain
            if plain.starts_with(|c: char| c.is_ascii_alphabetic())
                && !TAKEN.contains(&plain.as_str()) =>
        {
            plain
        }
        odd => format!("{noun}_{odd}").trim_end_matches('_').to_owned(),
    }
}
