//! The options that say what to run, which `run` and `plan` share.

use std::path::Path;

use anyhow::Result;
use clap::Args;

use super::exit::WrongUsage;
use super::options::{ManifestOptions, OutputDir};
use crate::plan::{Plan, Selection};
use crate::plugins::Lineup;
use crate::run::Order;

#[derive(Args)]
pub struct OrderOptions {
    #[command(flatten)]
    manifest: ManifestOptions,
    /// Only these datasets, by name or glob
    #[arg(short, long, value_name = "NAME")]
    dataset: Vec<String>,
    /// Only these problems, by name or glob
    #[arg(short, long, value_name = "NAME")]
    problem: Vec<String>,
    /// Only these implementations, by name or glob
    #[arg(short, long, value_name = "NAME")]
    implementation: Vec<String>,
    /// Build, materialize and measure again. The earlier run is kept
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    output_dir: OutputDir,
}

impl OrderOptions {
    /// Checks all that can be checked, then gives `work` the order and the output directory.
    pub fn with<T>(&self, work: impl FnOnce(&Order, &Path) -> Result<T>) -> Result<T> {
        let benchmark = &self.manifest.load()?;
        let (plan, lineup) = (Plan::new(benchmark)?, &Lineup::new(benchmark)?);
        let selection =
            &Selection::new(benchmark, &self.dataset, &self.problem, &self.implementation)?;
        if plan.attempts(selection) == 0.0 {
            let message = "there is nothing to run: no implementation meets a problem on a dataset\nCheck the lists `datasets` and `problems`, and -d, -p and -i.";
            return Err(WrongUsage(message.to_owned()).into());
        }
        let overrides = self.manifest.set.iter().map(|set| set.text.clone()).collect();
        work(
            &Order { benchmark, plan, selection, lineup, fresh: self.fresh, overrides },
            &self.output_dir.beside(&self.manifest.path),
        )
    }
}
