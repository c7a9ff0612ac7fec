//! The attempts that went wrong, gathered by implementation, kind and reason.

use std::collections::BTreeMap;

use anyhow::Result;
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::budget::{FAILURES, abridged, left_out};
use crate::record::{Failure, Fault, Series};
use crate::results::Diagnosis;
use crate::store::{Store, Stored};
use crate::terminal;

const MOST_REASONS: usize = 5;
const LONGEST_DIAGNOSIS: usize = 6_000;

/// By the implementation's name alone, so that a grid that fails cannot crowd out the others.
#[derive(Default)]
pub struct Failures(BTreeMap<(String, Option<Failure>), Kind>);

#[derive(Default)]
struct Kind {
    attempts: u64,
    causes: IndexMap<String, Cause>,
}

struct Cause {
    attempts: u64,
    series: Series,
    example: Stored,
}

impl Failures {
    pub fn add(&mut self, series: &Series, stored: Stored) {
        let outcome = &stored.attempt.outcome;
        let Some(reason) = outcome.reason().filter(|_| outcome.went_wrong()) else { return };
        let key = (series.context.implementation.clone(), outcome.fault().map(Fault::failure));
        let kind = self.0.entry(key).or_default();
        kind.attempts += 1;
        if let Some(cause) = kind.causes.get_mut(reason) {
            cause.attempts += 1;
        } else if kind.causes.len() < MOST_REASONS {
            kind.causes.insert(
                reason.to_owned(),
                Cause { attempts: 1, series: series.clone(), example: stored },
            );
        }
    }

    /// `redact` is for the reasons and the logs.
    pub fn finish(
        self,
        store: &Store,
        redact: &impl Fn(&str) -> String,
        caveats: &mut Vec<String>,
    ) -> Result<Vec<Value>> {
        let all = self.0.len();
        let kinds = self.0.into_iter().map(|((implementation, failure), kind)| {
            let causes =
                kind.causes.into_iter().map(|(reason, cause)| cause.told(&reason, store, redact));
            Ok(json!({
                "label": implementation,
                "kind": failure.map_or("invalid".to_owned(), |failure| failure.to_string()),
                "attempts": kind.attempts,
                "causes": causes.collect::<Result<Vec<_>>>()?,
            }))
        });
        let kinds = FAILURES.take(kinds)?;
        caveats.extend(left_out(
            kinds.len(),
            all,
            "groups of failures",
            "`metewand status` lists every failure.",
        ));
        Ok(kinds)
    }
}

impl Cause {
    fn told(self, reason: &str, store: &Store, redact: &impl Fn(&str) -> String) -> Result<Value> {
        let logs = store.logs(&self.example.attempt)?;
        let diagnosis =
            Diagnosis { series: self.series, stored: self.example, logs, workers: BTreeMap::new() };
        let text = anstream::adapter::strip_str(&terminal::diagnosis(&diagnosis)).to_string();
        Ok(json!({
            "reason": redact(reason),
            "attempts": self.attempts,
            "example": diagnosis.series.to_string(),
            "id": diagnosis.stored.id,
            "diagnosis": abridged(&redact(&text), LONGEST_DIAGNOSIS),
        }))
    }
}
