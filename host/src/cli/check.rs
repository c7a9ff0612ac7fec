//! `metewand check`

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::Exit;
use super::options::{ManifestOptions, Output, OutputDir};
use crate::manifest::{Benchmark, WrongManifest};
use crate::plan::{Plan, Selection};
use crate::plugins::Lineup;
use crate::run::{self, Order};
use crate::slurm::Request;
use crate::store::Store;
use crate::terminal::{self, Progress};

/// Find mistakes in the manifest, schemas, plugins and workers, without measuring
#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    manifest: ManifestOptions,
    #[command(flatten)]
    output_dir: OutputDir,
}

impl Check {
    pub fn execute(self, output: Output) -> Result<Exit> {
        let (benchmark, mut mistakes) =
            Benchmark::load_despite_mistakes(&self.manifest.path, &self.manifest.set)?;
        // A worker that was meant for a sandbox must not start outside it because of a typo.
        let is_like = |part: &String| {
            ["plugins", "launcher"].iter().any(|key| strsim::jaro_winkler(part, key) > 0.8)
        };
        if mistakes.iter().any(|mistake| mistake.key.parts().iter().any(is_like)) {
            benchmark.document.refuse_any(mistakes.clone())?;
        }
        let (plan, lineup) = match Plan::new(&benchmark)
            .map_err(anyhow::Error::from)
            .and_then(|plan| Ok((plan, Lineup::new(&benchmark)?)))
        {
            Ok(ready) => ready,
            Err(error) => {
                benchmark
                    .document
                    .refuse_any(mistakes)
                    .unwrap_or_else(|others: WrongManifest| terminal::say(format!("{others}\n")));
                return Err(error);
            }
        };
        let selection = &Selection::uniform(&benchmark, true);
        let order = Order::new(&benchmark, plan, selection, &lineup);
        // A benchmark for a cluster is checked on a login node, whose cores do not matter. The
        // cores are counted first, since checking the workers ties this thread to a job's cores.
        let of_resources = match benchmark.document.value.get("slurm") {
            Some(_) => Request::mistakes(&benchmark),
            None => Vec::from_iter(order.lack_of_cores()),
        };
        let store = Store::create(&self.output_dir.beside(&self.manifest.path))?;
        let found = run::check(&order, &store, &mut Progress::default())?;
        let known: Vec<_> = mistakes.iter().map(|mistake| mistake.key.clone()).collect();
        mistakes.extend(
            found.into_iter().filter(|found| {
                !known.iter().any(|key| key.parts().starts_with(found.key.parts()))
            }),
        );
        benchmark.document.refuse_any([mistakes, of_resources].concat())?;
        let attempts = plan.attempts(selection) as u64;
        let text = || {
            format!(
                "{}: no mistake found; the plan has {attempts} attempts\n",
                terminal::printable(&benchmark.name)
            )
        };
        output.print(|| json!({"benchmark": benchmark.name, "planned": attempts}), text)?;
        Ok(Exit::Success)
    }
}
