//! One HTML file that shows the comparison offline. The statistics come from `results`; the
//! modules in `page/` only draw them.

mod budget;
mod comparisons;
mod failures;
mod gap;
mod page;
mod provenance;

use anyhow::Result;
use serde_json::json;

pub use page::OPENING;

use crate::results::{Counts, Summary, Tally, legend, unfinished};
use crate::store::Store;
use failures::Failures;
use provenance::Provenance;

pub fn html(store: &Store) -> Result<String> {
    let (mut done, mut summary) = (Counts::default(), Summary::detailed());
    let (mut failures, mut provenance) = (Failures::default(), Provenance::default());
    store.visit(|series, stored| {
        done.add(stored.attempt.outcome.status());
        summary.add(series, &stored);
        provenance.add(series, &stored);
        failures.add(series, stored);
        Ok(())
    })?;
    let groups = summary.finish();

    let mut caveats = Vec::from_iter(unfinished(store)?);
    let (shown, curves) = comparisons::groups(&groups, &mut caveats)?;
    let mut data = json!({
        "benchmark": Tally::begin(store)?.benchmark,
        "attempts": done.total(),
        "outcomes": done.in_words(),
        "went_wrong": done.failed + done.invalid,
        "legend": legend(&groups),
        "profiles": comparisons::profiles(&groups, &mut caveats)?,
        "failures": failures.finish(store, &mut caveats)?,
        "provenance": provenance.finish(store)?,
        "caveats": caveats,
    });
    // `json!` would copy these, which are most of the page.
    (data["groups"], data["curves"]) = (shown.into(), curves.into());
    Ok(page::html(&data))
}
