//! Measures what Metewand itself costs, side by side with a baseline.

mod comparison;
mod comparisons;
mod floor;
mod host;
mod table;
mod with_sdk;
mod without_sdk;
mod worker;

use std::num::NonZeroUsize;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Parser, Subcommand};

use crate::host::Host;

/// Measures what Metewand itself costs
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Arguments {
    /// The comparisons to make [default: all]
    #[arg(value_parser = PossibleValuesParser::new(comparisons::all().map(|each| each.name)))]
    names: Vec<String>,
    /// How many times to run each side
    #[arg(long, default_value = "7")]
    runs: NonZeroUsize,
    #[command(subcommand)]
    mode: Option<Mode>,
}

#[derive(Subcommand)]
enum Mode {
    /// Serve any role of the worker protocol, doing nothing
    Worker,
    /// Compute for about so many tenths of a second
    Spin { times: u32 },
    /// Serve as `implementation` or `evaluator` with the Rust SDK
    WithSdk { role: String },
    /// Do the same without it
    WithoutSdk { role: String },
}

fn main() -> Result<()> {
    let Arguments { names, runs, mode } = Arguments::parse();
    match mode {
        Some(Mode::Worker) => worker::serve(),
        Some(Mode::WithSdk { role }) => with_sdk::serve(&role),
        Some(Mode::WithoutSdk { role }) => without_sdk::serve(&role),
        Some(Mode::Spin { times }) => {
            comparisons::jobs::spin(times);
            Ok(())
        }
        None => compare(&names, runs),
    }
}

fn compare(names: &[String], runs: NonZeroUsize) -> Result<()> {
    ensure!(
        !cfg!(debug_assertions),
        "an unoptimized baseline would flatter the host; run this with `cargo run --release`"
    );
    let host = Host::build()?;
    let mut rows = Vec::new();
    for comparison in comparisons::all() {
        if names.is_empty() || names.iter().any(|name| name == comparison.name) {
            let is_possible = comparison.needs.is_none_or(|program| which::which(program).is_ok());
            let medians = is_possible
                .then(|| comparison.measure(&host, runs))
                .transpose()
                .with_context(|| format!("cannot measure `{}`", comparison.name))?;
            rows.push((comparison, medians));
        }
    }
    table::print(&rows);
    Ok(())
}
