//! Fills in the parts of a manifest that a test does not care about.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;

use toml::{Table, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Plugins {
    BuiltIn,
    Shared,
}

impl Plugins {
    pub fn other(self) -> Self {
        match self {
            Self::BuiltIn => Self::Shared,
            Self::Shared => Self::BuiltIn,
        }
    }

    /// The TOML value that chooses a standard plugin in this way.
    pub fn choose(self, name: &str) -> String {
        match self {
            Self::BuiltIn => format!("'{name}'"),
            Self::Shared => {
                format!("{{ path = {} }}", Value::from(library(name).to_str().unwrap()))
            }
        }
    }

    pub(super) fn table(self) -> String {
        if self == Self::BuiltIn {
            return String::new();
        }
        let [local, pipe, schema] = ["local", "pipe", "schema"].map(|name| self.choose(name));
        format!("[plugins]\nlauncher = {local}\ntransport = {pipe}\nvalidators = [{schema}]\n")
    }
}

/// The libraries are dev-dependencies, so Cargo builds them beside the test executable.
pub fn library(name: &str) -> PathBuf {
    let executable = std::env::current_exe().unwrap();
    executable.with_file_name(format!("{DLL_PREFIX}metewand_{name}{DLL_SUFFIX}"))
}

pub fn complete(manifest: &str) -> String {
    let mut root: Table = manifest.parse().unwrap();
    root.entry("name").or_insert("test".into());
    table(&mut root, "run").entry("repetitions").or_insert(1.into());
    table(&mut root, "run").entry("reuse").or_insert(true.into());
    for dataset in entries(&mut root, "datasets", "numbers") {
        if !dataset.contains_key("files") && !dataset.contains_key("source") {
            default_command(dataset);
        }
    }
    for problem in entries(&mut root, "problems", "sum") {
        default_command(table(problem, "evaluator"));
    }
    entries(&mut root, "implementations", "solver").for_each(default_command);
    root.to_string()
}

fn default_command(worker: &mut Table) {
    if !worker.contains_key("function") && !worker.contains_key("program") {
        worker.entry("command").or_insert(vec!["./worker.py"].into());
    }
}

fn entries<'a>(
    root: &'a mut Table,
    key: &str,
    default: &str,
) -> impl Iterator<Item = &'a mut Table> {
    let entries = table(root, key);
    if entries.is_empty() {
        table(entries, default);
    }
    entries.iter_mut().map(|(_, entry)| entry.as_table_mut().unwrap())
}

fn table<'a>(parent: &'a mut Table, key: &str) -> &'a mut Table {
    parent.entry(key).or_insert(Table::new().into()).as_table_mut().unwrap()
}
