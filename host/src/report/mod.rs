//! One HTML file that shows the comparison offline. The statistics come from `results`; the
//! modules in `page/` only draw them.

mod budget;
mod comparisons;
mod failures;
mod gap;
mod page;
mod provenance;
mod redaction;

use anyhow::Result;
use serde_json::json;

pub use page::OPENING;

use crate::results::{Summary, Tally, legend, remarks};
use crate::store::Store;
use crate::terminal::printable_lines;
use failures::Failures;
use provenance::Provenance;
use redaction::{Redaction, rewrite};

/// With `is_private`, the page keeps the names of hosts and users, and paths in home folders.
pub fn html(store: &Store, is_private: bool) -> Result<String> {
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

    let mut caveats = remarks(store, tally.caveat())?;
    let (shown, curves) = comparisons::groups(&groups, &mut caveats)?;
    let redaction = (!is_private).then(|| Redaction::new(provenance.runs())).transpose()?;
    let redact = |text: &str| redaction.as_ref().map_or(text.to_owned(), |it| it.text(text));
    let mut data = json!({
        "benchmark": tally.benchmark,
        "attempts": done.total(),
        "outcomes": done.in_words(),
        "went_wrong": done.failed + done.invalid,
        "legend": legend(&groups),
        "profiles": comparisons::profiles(&groups, &mut caveats)?,
        "failures": failures.finish(store, &redact, &mut caveats)?,
        "provenance": provenance.finish(store)?,
        "caveats": caveats,
    });
    // `json!` would copy these, which are most of the page.
    (data["groups"], data["curves"]) = (shown.into(), curves.into());
    if let Some(redaction) = &redaction {
        redaction.provenance(&mut data["provenance"]);
        rewrite(&mut data, true, &|text| redaction.label(text));
    }
    rewrite(&mut data, true, &|text| printable_lines(text).into_owned());
    Ok(page::html(&data))
}
