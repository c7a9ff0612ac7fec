//! How far the last run has come, and what went wrong in it.

use anyhow::Result;
use metewand_protocol::json::Object;
use serde::Serialize;

use crate::record::{Failure, Fault, Series, Status};
use crate::store::{Store, Stored};

#[derive(Serialize)]
pub struct Tally {
    pub benchmark: String,
    pub run_id: String,
    pub state: State,
    pub counts: Planned,
    pub failures: Vec<Wrong>,
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    Running,
    /// Slurm tasks have not been taken in, whether or not they have ended.
    Submitted,
    Finished,
    Interrupted,
}

#[derive(Serialize)]
pub struct Planned {
    pub planned: u64,
    #[serde(flatten)]
    pub done: Counts,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Counts {
    pub ok: u64,
    pub invalid: u64,
    pub failed: u64,
    pub skipped: u64,
    pub not_applicable: u64,
}

/// An attempt that failed or was invalid.
#[derive(Serialize)]
pub struct Wrong {
    pub diagnostic_id: String,
    pub dataset: String,
    pub problem: String,
    pub implementation: String,
    pub implementation_parameters: Object,
    pub status: Status,
    pub failure: Option<Failure>,
    pub reason: String,
    /// The configuration, for people.
    #[serde(skip)]
    pub label: String,
}

impl Counts {
    pub fn add(&mut self, status: Status) {
        *match status {
            Status::Ok => &mut self.ok,
            Status::Invalid => &mut self.invalid,
            Status::Failed => &mut self.failed,
            Status::Skipped => &mut self.skipped,
            Status::NotApplicable => &mut self.not_applicable,
        } += 1;
    }

    pub fn total(&self) -> u64 {
        self.ranked() + self.not_applicable
    }

    pub fn ranked(&self) -> u64 {
        self.ok + self.unsuccessful()
    }

    pub fn unsuccessful(&self) -> u64 {
        self.invalid + self.failed + self.skipped
    }

    /// Each count that is not zero, with its word.
    pub fn in_words(&self) -> Vec<String> {
        let counts = [
            (self.ok, "ok"),
            (self.invalid, "invalid"),
            (self.failed, "failed"),
            (self.skipped, "skipped"),
            (self.not_applicable, "not applicable"),
        ];
        counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, word)| format!("{count} {word}"))
            .collect()
    }
}

/// [`Tally::caveat`], for one who does not read the attempts. A finished run's are not counted.
pub fn unfinished(store: &Store) -> Result<Option<String>> {
    if Tally::begin(store)?.state == State::Finished {
        return Ok(None);
    }
    Ok(Tally::of(store)?.caveat())
}

/// Why the results may not be the ones that the user expects. `incomplete` is [`Tally::caveat`].
pub fn remarks(store: &Store, incomplete: Option<String>) -> Result<Vec<String>> {
    Ok([incomplete, super::staleness(store)?, left_out(store)?].into_iter().flatten().collect())
}

/// What to say if the store has attempts that are not part of the manifest as last run.
fn left_out(store: &Store) -> Result<Option<String>> {
    Ok(store.left_out()?.map(|(count, run)| format!(
        "This leaves out {count} stored attempt{} that the last run did not plan. `--run {run}` reads the latest run that has any, and `metewand run --reuse` with the earlier settings brings them back.",
        if count == 1 { "" } else { "s" }
    )))
}

impl Tally {
    /// A tally of nothing yet, to which [`Self::add`] brings each attempt.
    pub fn begin(store: &Store) -> Result<Self> {
        let (run, finished, in_view) = store.last_run()?;
        let state = match finished {
            true => State::Finished,
            false if store.has_another_writer() => State::Running,
            false if crate::slurm::has_submission(store.dir()) => State::Submitted,
            false => State::Interrupted,
        };
        let counts = Planned { planned: in_view, done: Counts::default() };
        Ok(Self { benchmark: run.benchmark, run_id: run.id, state, counts, failures: Vec::new() })
    }

    pub fn of(store: &Store) -> Result<Self> {
        let mut tally = Self::begin(store)?;
        store.visit(|series, stored| {
            tally.add(series, &stored);
            Ok(())
        })?;
        Ok(tally)
    }

    /// What to say wherever the results of a run that has not finished are used.
    pub fn caveat(&self) -> Option<String> {
        let (state, planned, done) = (&self.state, self.counts.planned, self.counts.done.total());
        let remedy = match state {
            State::Submitted => " `metewand status` takes in the Slurm tasks that have finished.",
            _ => "",
        };
        (*state != State::Finished).then(|| {
            format!(
                "The run is incomplete ({state}): {done} of {planned} attempts are here.{remedy}"
            )
        })
    }

    pub fn add(&mut self, series: &Series, stored: &Stored) {
        let outcome = &stored.attempt.outcome;
        self.counts.done.add(outcome.status());
        if outcome.went_wrong() {
            self.failures.push(Wrong {
                diagnostic_id: stored.id.clone(),
                dataset: series.context.dataset.clone(),
                problem: series.context.problem.clone(),
                implementation: series.context.implementation.clone(),
                implementation_parameters: series.implementation_parameters.clone(),
                status: outcome.status(),
                failure: outcome.fault().map(Fault::failure),
                reason: outcome.reason().unwrap_or_default().to_owned(),
                label: series.to_string(),
            });
        }
    }
}
