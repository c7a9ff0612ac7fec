//! `metewand scaffold`

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use metewand_plugin_api::Kind;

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
    /// A plugin that decides where and how workers run
    Launcher(Plugin),
    /// A plugin that carries messages to workers
    Transport(Plugin),
    /// A plugin that judges what workers write
    Validator(Plugin),
}

#[derive(Args)]
struct Place {
    name: String,
    /// A manifest, or its folder
    #[arg(default_value = ".")]
    path: PathBuf,
}

#[derive(Args)]
pub struct Adapter {
    #[command(flatten)]
    place: Place,
    #[arg(long, value_enum, default_value = "python")]
    language: Language,
}

#[derive(Args)]
pub struct Plugin {
    #[command(flatten)]
    place: Place,
    #[arg(long, value_parser = ["rust"])]
    language: Option<String>,
}

impl Scaffold {
    pub fn execute(self, output: Output) -> Result<Exit> {
        let add = |part, Adapter { place, language }| {
            scaffold::add_part(&manifest::locate(&place.path), part, &place.name, language)
        };
        let add_plugin = |kind, Plugin { place, .. }| {
            scaffold::add_plugin(
                &manifest::locate(&place.path).with_file_name(""),
                kind,
                &place.name,
            )
        };
        let scaffolded = match self {
            Self::Dataset(adapter) => add(Part::Dataset, adapter),
            Self::Launcher(plugin) => add_plugin(Kind::Launcher, plugin),
            Self::Transport(plugin) => add_plugin(Kind::Transport, plugin),
            Self::Validator(plugin) => add_plugin(Kind::Validator, plugin),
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
