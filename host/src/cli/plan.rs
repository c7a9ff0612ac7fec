//! `metewand plan`

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::Exit;
use super::options::Output;
use super::order::OrderOptions;
use crate::store::Store;
use crate::{run, terminal};

/// Show what `run` would measure and why, and what it would reuse
#[derive(Args)]
pub struct Plan {
    #[command(flatten)]
    order: OrderOptions,
}

impl Plan {
    pub fn execute(self, output: Output) -> Result<Exit> {
        let forecasts = self.order.with(|order, dir| {
            let store = &Store::peek(dir)?;
            run::forecast(&order.continuing(store, false)?, store)
        })?;
        let (to_run, reused) = forecasts
            .iter()
            .fold((0, 0), |(to_run, reused), each| (to_run + each.to_run, reused + each.reused));
        let document = || json!({"planned": to_run + reused, "to_run": to_run, "reused": reused, "entries": forecasts});
        output.print(document, || {
            format!("{}{to_run} to run, {reused} to reuse\n", terminal::forecast(&forecasts))
        })?;
        Ok(Exit::Success)
    }
}
