//! `metewand scaffold`

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};

use super::{Exit, Output};
use crate::manifest;
use crate::scaffold::{self, Language, Part, Scaffolded};
use crate::terminal::printable;

/// Add one working part to a benchmark. Nothing is overwritten
#[derive(Subcommand)]
pub enum Scaffold {
    /// A materializer, with its entry in the manifest
    Dataset(Adapter),
    /// An evaluator, with its entry in the manifest
    Problem(Adapter),
    /// A contestant, with its entry in the manifest
    Implementation {
        #[command(flatten)]
        adapter: Adapter,
        /// The problem that it solves
        #[arg(long, value_name = "NAME")]
        problem: String,
    },
}

#[derive(Args)]
pub struct Adapter {
    name: String,
    /// A manifest, or its folder
    #[arg(default_value = ".")]
    path: PathBuf,
    #[arg(long, value_enum, default_value = "python")]
    language: Language,
}

impl Scaffold {
    pub fn execute(self, output: Output) -> Result<Exit> {
        let add = |part, Adapter { name, path, language }| {
            scaffold::add_part(&manifest::locate(&path), part, &name, language)
        };
        let scaffolded = match self {
            Self::Dataset(adapter) => add(Part::Dataset, adapter),
            Self::Problem(adapter) => add(Part::Problem, adapter),
            Self::Implementation { adapter, ref problem } => {
                add(Part::Implementation { problem }, adapter)
            }
        };
        report(&scaffolded?, output)
    }
}

pub fn report(scaffolded: &Scaffolded, output: Output) -> Result<Exit> {
    let written =
        scaffolded.written.iter().map(|path| format!("wrote {}\n", printable(path.display())));
    let next = scaffolded.next.iter().map(|step| format!("  - {}\n", printable(step)));
    output.print(
        || scaffolded,
        || written.chain(["\nLeft to do:\n".to_owned()]).chain(next).collect(),
    )?;
    Ok(Exit::Success)
}
