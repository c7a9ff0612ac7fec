//! `metewand runs`

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::Exit;
use super::options::{Output, StoreOptions};
use crate::terminal::Table;

/// List the runs that the output directory holds
#[derive(Args)]
pub struct Runs {
    #[command(flatten)]
    store: StoreOptions,
}

impl Runs {
    pub fn execute(self, output: Output) -> Result<Exit> {
        let runs = self.store.open()?.history()?;
        let mut table = Table::new([
            ("run", false),
            ("started", false),
            ("measured", true),
            ("commit", false),
            ("machine", false),
        ]);
        for (run, measured) in &runs {
            table.push([
                run.id.clone(),
                run.started_at.clone(),
                measured.to_string(),
                format!("{:.12}", run.git_commit.as_deref().unwrap_or_default()),
                run.machine.hostname.clone(),
            ]);
        }
        let document = || json!({"runs": runs.iter().map(|(run, measured)| json!({"run": run, "measured": measured})).collect::<Vec<_>>()});
        output.print(document, || table.to_string())?;
        Ok(Exit::Success)
    }
}
