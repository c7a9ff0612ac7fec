//! `metewand merge`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use serde_json::json;

use super::exit::{Exit, WrongUsage};
use super::options::{Output, OutputDir};
use crate::results::Tally;
use crate::store::Store;
use crate::terminal;

/// Bring the results of other output directories into this one
#[derive(Args)]
pub struct Merge {
    #[arg(required = true, value_name = "DIR")]
    others: Vec<PathBuf>,
    #[command(flatten)]
    output_dir: OutputDir,
}

impl Merge {
    pub fn execute(self, output: Output) -> Result<Exit> {
        let dir = self.output_dir.beside(Path::new("."));
        let others: Vec<_> = self
            .others
            .iter()
            .filter(|other| {
                other.canonicalize().ok().is_none_or(|other| Some(other) != dir.canonicalize().ok())
            })
            .collect();
        let unmerged =
            |path: &Path| format!("cannot merge {}; nothing was changed", path.display());
        let mut benchmark = Store::peek(&dir)?.last_run().ok().map(|(run, ..)| run.benchmark);
        for other in &others {
            examine(other, &mut benchmark).with_context(|| unmerged(other))?;
        }

        let store = Store::create(&dir)?;
        let (mut added, mut plans) = (0, Vec::new());
        for path in others {
            let merge = |other: Store| {
                let merged = store.absorb(&other, None)?;
                store.join_view(&other, &merged).map(|()| (merged, other.last_run()))
            };
            let (merged, last_run) =
                Store::open(path).and_then(merge).with_context(|| unmerged(path))?;
            added += merged.added;
            if let Some(file) = merged.differing.first() {
                terminal::warn(&format!(
                    "the workers of {} and of the others used different versions of `{file}`. The next run measures them again",
                    path.display()
                ));
            }
            plans.push((path, last_run?.0.plan));
        }
        store.conclude_merge()?;

        let plan = store.last_run()?.0.plan;
        for (path, _) in plans.iter().filter(|(_, theirs)| *theirs != plan) {
            terminal::warn(&format!(
                "{} is of an earlier version of the benchmark, or of its packages. Its attempts are kept, and `metewand run --reuse` uses those for which nothing tracked has changed",
                path.display()
            ));
        }
        for name in store.mixed_implementations()? {
            terminal::warn(&format!(
                "the attempts of `{name}` come from different kinds of machine, or different installations"
            ));
        }
        let tally = Tally::of(&store)?;
        output.print(
            || json!({"added": added, "counts": tally.counts}),
            || format!("added {added} attempts\n{}", terminal::tally(&tally, Some(0))),
        )?;
        Ok(Exit::Success)
    }
}

/// `benchmark` is the name that all must have, once one is known.
fn examine(dir: &Path, benchmark: &mut Option<String>) -> Result<()> {
    let store = Store::open(dir)?;
    let theirs = store.last_run()?.0.benchmark;
    let ours = benchmark.get_or_insert_with(|| theirs.clone());
    anyhow::ensure!(
        *ours == theirs,
        WrongUsage(format!("it holds results of the benchmark `{theirs}`, not of `{ours}`"))
    );
    store.verify()
}
