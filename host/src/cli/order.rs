//! The options that say what to run, which `run` and `plan` share.

use std::path::Path;

use anyhow::Result;
use clap::Args;

use super::exit::WrongUsage;
use super::options::{ManifestOptions, OutputDir};
use crate::plan::{Plan, Selection, Shard};
use crate::plugins::Lineup;
use crate::run::{Order, Reuse};
use crate::slurm::Request;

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
    /// Keep the attempts of earlier runs where nothing tracked has changed
    #[arg(long)]
    reuse: bool,
    /// Start over, even if the last run is unfinished or took long. Earlier runs stay readable
    #[arg(long, conflicts_with = "reuse")]
    fresh: bool,
    /// Only the I-th of N shares of the plan, from 1. `merge` joins them
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// On a Slurm cluster, as the manifest's [slurm] says
    #[arg(long, conflicts_with = "shard")]
    pub slurm: bool,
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
        let share = self.shard.map(|shard| shard.of(plan.work(selection)));
        let order = Order {
            reuse: match benchmark.reuse {
                _ if self.fresh => Reuse::Never,
                _ if self.reuse => Reuse::Always,
                Some(true) => Reuse::Always,
                Some(false) => Reuse::OnlyToResume,
                None => Reuse::Unstated,
            },
            shard: self.shard.map(|shard| shard.to_string()),
            overrides: self.manifest.set.iter().map(|set| set.text.clone()).collect(),
            git_commit: crate::system::git_commit(&benchmark.dir),
            share: share.as_ref(),
            place: self.slurm.then(|| Request::new(benchmark).place()),
            ..Order::new(benchmark, plan, selection, lineup)
        };
        benchmark.document.refuse_any(match self.slurm {
            true => Request::mistakes(benchmark),
            false => Vec::from_iter(order.lack_of_cores()),
        })?;
        work(&order, &self.output_dir.beside(&self.manifest.path))
    }
}
