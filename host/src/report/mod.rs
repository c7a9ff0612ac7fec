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

use crate::results::{Summary, Tally, legend, staleness};
use crate::store::Store;
use failures::Failures;
use provenance::Provenance;

pub fn html(store: &Store) -> Result<String> {
    let (mut tally, mut summary) = (Tally::begin(store)?, Summary::detailed());
    let (mut failures, mut provenance) = (Failures::default(), Provenance::default());
    store.visit(|series, stored| {
        tally.counts.done.add(stored.attempt.outcome.status());
        summary.add(series, &stored);
        provenance.add(series, &stored);
        failures.add(series, stored);
        Ok(())
    })?;
    let (groups, done) = (summary.finish(), tally.counts.done);

    let mut caveats = Vec::from_iter(tally.caveat().into_iter().chain(staleness(store)?));
    let (shown, curves) = comparisons::groups(&groups, &mut caveats)?;
    let mut data = json!({
        "benchmark": tally.benchmark,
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
