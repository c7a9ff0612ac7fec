//! What the commands after a run read from the store.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use metewand_protocol::{Digest, Sdk};
use rusqlite::{OptionalExtension, Row};

use super::{Json, NoResults, Store};
use crate::record::{Attempt, Context, Definition, Log, RunRecord, Series};

/// An attempt as it was stored.
pub struct Stored {
    pub id: String,
    pub run: Arc<RunRecord>,
    pub repetition: u32,
    pub attempt: Attempt,
}

/// An attempt that was looked up by its ID.
pub struct Found {
    pub series: Series,
    pub stored: Stored,
    pub dataset_definition: Digest,
}

type Runs = HashMap<i64, Arc<RunRecord>>;

impl Store {
    /// The last run, and whether it reached the end of its plan.
    pub fn last_run(&self) -> Result<(RunRecord, bool)> {
        let select = "SELECT record, finished FROM runs ORDER BY id DESC LIMIT 1";
        let run = self.connection().query_row(select, [], |row| row.try_into()).optional()?;
        let (Json(run), finished) = run.ok_or_else(|| NoResults(self.dir.clone()))?;
        Ok((run, finished))
    }

    /// Visits each attempt of the manifest as last run, series by series.
    pub fn visit(&self, mut visitor: impl FnMut(&Series, Stored) -> Result<()>) -> Result<()> {
        let runs = self.runs()?;
        let connection = self.connection();
        let mut contexts = connection.prepare("SELECT record FROM contexts WHERE id = ?")?;
        let mut attempts = connection.prepare(
            "SELECT attempt_id, run, repetition, record FROM attempts
             WHERE series = ? AND repetition < ? AND NOT retired ORDER BY repetition",
        )?;
        let mut planned = connection.prepare(
            "SELECT series.id, context, implementation_parameters, repetitions
             FROM planned JOIN series ON series.id = planned.series ORDER BY position",
        )?;
        let mut last: Option<(i64, Arc<Context>)> = None;
        for row in planned.query_map([], |row| row.try_into())? {
            let (id, context_id, Json(implementation_parameters), repetitions): (_, _, _, u32) =
                row?;
            let context = match last.take() {
                Some((last_id, context)) if last_id == context_id => context,
                _ => Arc::new(contexts.query_row([context_id], |row| row.get::<_, Json<_>>(0))?.0),
            };
            last = Some((context_id, context.clone()));
            let series = Series { id, context, implementation_parameters };
            for attempt in attempts.query_map((id, repetitions), |row| stored(row, &runs))? {
                visitor(&series, attempt?)?;
            }
        }
        Ok(())
    }

    /// At most `most` attempts, of any run, whose IDs start with `prefix`.
    pub fn find(&self, prefix: &str, most: u32) -> Result<Vec<Found>> {
        let runs = self.runs()?;
        let connection = self.connection();
        let mut select = connection.prepare(
            "SELECT attempt_id, run, repetition, attempts.record, series.id, implementation_parameters, contexts.record, json_quote(dataset_definition)
             FROM attempts CROSS JOIN series ON series.id = attempts.series CROSS JOIN contexts ON contexts.id = context
             WHERE attempt_id BETWEEN ?1 AND ?1 || 'g' LIMIT ?2",
        )?;
        let found = select.query_map((prefix, most), |row| {
            let stored = stored(row, &runs)?;
            let (Json(implementation_parameters), Json(context), Json(dataset_definition)) =
                (row.get(5)?, row.get(6)?, row.get(7)?);
            let series =
                Series { id: row.get(4)?, context: Arc::new(context), implementation_parameters };
            Ok(Found { series, stored, dataset_definition })
        })?;
        Ok(found.collect::<Result<_, _>>()?)
    }

    /// A definition, and the SDK that its worker reported.
    pub fn definition(&self, digest: Digest) -> Result<(Definition, Option<Sdk>)> {
        let select = "SELECT record, coalesce(sdk, 'null') FROM definitions WHERE digest = ?";
        let (Json(definition), Json(sdk)) =
            self.connection().query_row(select, [digest.to_string()], |row| row.try_into())?;
        Ok((definition, sdk))
    }

    pub fn logs(&self, attempt: &Attempt) -> Result<Vec<Log>> {
        attempt
            .logs
            .map_or(Ok(Vec::new()), |digest| Ok(serde_json::from_slice(&self.payload(digest)?)?))
    }

    fn runs(&self) -> Result<Runs> {
        let connection = self.connection();
        let mut select = connection.prepare("SELECT id, record FROM runs")?;
        let runs =
            select.query_map([], |row| Ok((row.get(0)?, Arc::new(row.get::<_, Json<_>>(1)?.0))))?;
        Ok(runs.collect::<Result<_, _>>()?)
    }
}

fn stored(row: &Row, runs: &Runs) -> rusqlite::Result<Stored> {
    let run = runs.get(&row.get(1)?).ok_or(rusqlite::Error::QueryReturnedNoRows)?.clone();
    Ok(Stored {
        id: row.get(0)?,
        run,
        repetition: row.get(2)?,
        attempt: row.get::<_, Json<_>>(3)?.0,
    })
}
