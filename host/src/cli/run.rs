//! `metewand host run`

use std::path::Path;

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use super::Exit;
use super::options::{Output, explain_hint};
use super::order::OrderOptions;
use crate::results::{Group, Summary, Tally};
use crate::run::{self, Order, Reuse};
use crate::slurm;
use crate::store::{Recorder, Store};
use crate::terminal::{self, Progress};

/// Failures beyond these are left to `status`.
const MOST_FAILURES: usize = 10;

/// Measure the benchmark, then print the comparison
#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    order: OrderOptions,
    /// With --slurm, return once the work is submitted
    #[arg(long, requires = "slurm")]
    detach: bool,
}

#[derive(Serialize)]
struct Closing<'a> {
    #[serde(flatten)]
    tally: &'a Tally,
    summary: &'a [Group],
}

impl Run {
    pub fn execute(self, output: Output) -> Result<Exit> {
        self.order.with(|order, dir| {
            let store = open(order, dir)?;
            // The store comes first, so that nothing is shown as finished before it is kept.
            let (mut recorder, mut progress) = (Recorder::new(&store), Progress::default());
            if !self.order.slurm {
                let order = &order.continuing(&store, false)?;
                order.protect_costly_attempts(&store)?;
                run::run(order, &store, &mut [&mut recorder, &mut progress])?;
            } else if !slurm::run(order, &store, self.detach, &mut [&mut recorder, &mut progress])?
            {
                let tally = Tally::of(&store)?;
                return output.print(|| &tally, String::new).map(|()| Exit::Success);
            }
            close(order, &store, dir, output)
        })
    }
}

fn open(order: &Order, dir: &Path) -> Result<Store> {
    if order.reuse != Reuse::Never {
        return Store::create(dir);
    }
    let (store, damaged) = Store::create_or_replace(dir)?;
    if let Some(path) = damaged {
        terminal::warn(&format!(
            "the database of earlier runs was damaged. It is now {}, and this run starts a new one",
            path.display()
        ));
    }
    Ok(store)
}

fn close(order: &Order, store: &Store, dir: &Path, output: Output) -> Result<Exit> {
    let (mut tally, mut summary) = (Tally::begin(store)?, Summary::default());
    store.visit(|series, stored| {
        tally.add(series, &stored);
        summary.add(series, &stored);
        Ok(())
    })?;
    let summary = &summary.finish();
    let text = || {
        let hint = if tally.failures.is_empty() { String::new() } else { explain_hint(dir) };
        format!(
            "\n{}\n{}{hint}",
            terminal::summary(summary),
            terminal::tally(&tally, Some(MOST_FAILURES))
        )
    };
    output.print(|| Closing { tally: &tally, summary }, text)?;
    let went_wrong = tally.failures.iter().any(|wrong| {
        order.selection.names(
            order.benchmark,
            &wrong.dataset,
            &wrong.problem,
            &wrong.implementation,
        )
    });
    Ok(if went_wrong { Exit::AttemptWentWrong } else { Exit::Success })
}
