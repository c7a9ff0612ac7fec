//! `metewand host run`

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use super::exit::{Exit, WrongUsage};
use super::options::{ManifestOptions, Output, OutputDir, explain_hint};
use crate::plan::{Plan, Selection};
use crate::plugins::Lineup;
use crate::results::{Group, Summary, Tally};
use crate::run::{self, Ending, Order};
use crate::store::{Recorder, Store};
use crate::terminal::{self, Progress};

/// Failures beyond these are left to `status`.
const MOST_FAILURES: usize = 10;

/// Measure a benchmark, then print the comparison
#[derive(Args)]
pub struct Run {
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
    #[command(flatten)]
    output_dir: OutputDir,
}

#[derive(Serialize)]
struct Closing<'a> {
    #[serde(flatten)]
    tally: &'a Tally,
    summary: &'a [Group],
}

impl Run {
    pub fn execute(self, output: Output) -> Result<Exit> {
        let benchmark = &self.manifest.load()?;
        let (plan, lineup) = (Plan::new(benchmark)?, &Lineup::new(benchmark)?);
        let selection =
            &Selection::new(benchmark, &self.dataset, &self.problem, &self.implementation)?;
        if plan.attempts(selection) == 0.0 {
            let message = "there is nothing to run: no implementation meets a problem on a dataset\nCheck the lists `datasets` and `problems`, and -d, -p and -i.";
            return Err(WrongUsage(message.to_owned()).into());
        }
        let overrides = self.manifest.set.iter().map(|set| set.text.clone()).collect();
        let dir = self.output_dir.beside(&self.manifest.path);
        let store = Store::create(&dir)?;

        // The store comes first, so that nothing is shown as finished before it is kept.
        let order = Order { benchmark, plan, selection, lineup, overrides };
        if run::run(&order, &store, &mut [&mut Recorder::new(&store), &mut Progress::default()])?
            == Ending::Interrupted
        {
            terminal::say("interrupted; the attempts that had finished are kept");
            return Ok(Exit::Interrupted);
        }

        let (mut tally, mut summary) = (Tally::begin(&store)?, Summary::default());
        store.visit(|series, stored| {
            tally.add(series, &stored);
            summary.add(series, &stored);
            Ok(())
        })?;
        let (summary, all_is_well) = (&summary.finish(), tally.failures.is_empty());
        let text = || {
            let hint = if all_is_well { String::new() } else { explain_hint(&dir) };
            format!(
                "\n{}\n{}{hint}",
                terminal::summary(summary),
                terminal::tally(&tally, Some(MOST_FAILURES))
            )
        };
        output.print(|| Closing { tally: &tally, summary }, text)?;
        Ok(if all_is_well { Exit::Success } else { Exit::AttemptWentWrong })
    }
}
