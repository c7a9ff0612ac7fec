//! What `explain` prints.

use std::fmt::Write;

use super::{BOLD, DIM, indented, printable};
use crate::record::{Stream, noun};
use crate::results::Diagnosis;

pub fn diagnosis(diagnosis: &Diagnosis) -> String {
    let Diagnosis { series, stored, logs, .. } = diagnosis;
    let outcome = &stored.attempt.outcome;
    let fault = outcome.fault();
    let mut text = format!("{BOLD}{}{BOLD:#}\n", printable(series));
    let status = match fault {
        Some(fault) => format!("failed with {} in phase {}", fault.failure(), fault.phase),
        None => outcome.status().to_string(),
    };
    let code = fault
        .and_then(|fault| fault.code.as_ref())
        .map(|code| format!(" ({code})"))
        .unwrap_or_default();
    let _ = writeln!(
        text,
        "attempt {}, seed {}, repetition {}: {status}{code}",
        stored.id, series.context.seed, stored.repetition
    );

    let mut section = |title: &str, body: &str| {
        let _ = write!(text, "\n{DIM}{title}{DIM:#}\n{}", indented(body, "  "));
    };
    if let Some(message) = diagnosis.message() {
        section("Cause", message);
    }
    for (name, value) in fault.and_then(|fault| fault.details.as_ref()).into_iter().flatten() {
        section(
            &format!("Details: {}", printable(name)),
            &value.as_str().map_or_else(|| value.to_string(), str::to_owned),
        );
    }
    if let Some(point) = stored.attempt.points.last() {
        section("Metrics", &serde_json::Value::from(point.metrics.clone()).to_string());
    }
    for log in logs {
        let stream = if matches!(log.stream, Stream::Stdout) { "output" } else { "error" };
        section(&format!("The {}'s standard {stream}", noun(log.role)), &log.to_string());
    }
    if let Some(advice) = fault.and_then(|fault| fault.advice.as_ref()) {
        section("What to do", advice);
    }
    section("To repeat it", &diagnosis.command());
    text
}
