//! What the commands after a run read from the store.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use metewand_protocol::{Digest, Sdk};
use rusqlite::{OptionalExtension, Row};

use super::{Json, NoResults, Store};
use crate::record::{Attempt, Definition, Log, RunRecord, Series};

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
    /// The last run, whether it reached the end of its plan, and how many attempts that comes to.
    pub fn last_run(&self) -> Result<(RunRecord, bool, u64)> {
        let select = "SELECT record, ?1 IS NOT NULL OR finished, iif(?1, (SELECT count(*) FROM attempts WHERE run = ?1), view.attempts)
            FROM view JOIN runs ON runs.id = coalesce(?1, view.run)";
        let run = self
            .connection()
            .query_row(select, [self.only_run], |row| row.try_into())
            .optional()?;
        let (Json(run), finished, in_view): (_, _, i64) =
            run.ok_or_else(|| NoResults(self.dir.clone()))?;
        Ok((run, finished, in_view as u64))
    }

    /// Every run, with the number of attempts that it measured.
    pub fn history(&self) -> Result<Vec<(RunRecord, i64)>> {
        let connection = self.connection();
        let mut select = connection.prepare(
            "SELECT record, coalesce(measured, 0) FROM runs
             LEFT JOIN (SELECT run, count(*) AS measured FROM attempts GROUP BY run) ON run = id ORDER BY id",
        )?;
        Ok(select
            .query_map([], |row| Ok((row.get::<_, Json<_>>(0)?.0, row.get(1)?)))?
            .collect::<Result<_, _>>()?)
    }

    /// Puts the attempts that one run measured in view, if just one run's ID starts with `prefix`.
    pub fn narrowed_to(mut self, prefix: &str) -> Result<Option<Self>> {
        let matching: Vec<_> =
            self.runs()?.into_iter().filter(|(_, run)| run.id.starts_with(prefix)).collect();
        self.only_run = matching.first().map(|(run, _)| *run);
        Ok((matching.len() == 1).then_some(self))
    }

    /// Visits each attempt in view, series by series: those of the manifest as last run.
    pub fn visit(&self, mut visitor: impl FnMut(&Series, Stored) -> Result<()>) -> Result<()> {
        let runs = self.runs()?;
        let connection = self.connection();
        let mut contexts = connection.prepare("SELECT record FROM contexts WHERE id = ?")?;
        let attempts = match self.only_run {
            Some(run) => format!("attempts JOIN series ON series.id = attempts.series WHERE run = {run} ORDER BY series.id, repetition"),
            None => "planned CROSS JOIN series ON series.id = planned.series CROSS JOIN attempts ON attempts.series = series.id
                WHERE repetition < repetitions AND NOT retired ORDER BY position, planned.series, repetition"
                .to_owned(),
        };
        let mut attempts = connection.prepare(&format!("SELECT attempt_id, run, repetition, record, series.id, context, implementation_parameters FROM {attempts}"))?;
        let mut rows = attempts.query([])?;
        let mut last: Option<(i64, Series)> = None;
        while let Some(row) = rows.next()? {
            let (id, context_id) = (row.get(4)?, row.get(5)?);
            let series = match last.take() {
                Some((_, series)) if series.id == id => series,
                other => {
                    let context = match other.filter(|(last_id, _)| *last_id == context_id) {
                        Some((_, series)) => series.context,
                        None => Arc::new(
                            contexts.query_row([context_id], |row| row.get::<_, Json<_>>(0))?.0,
                        ),
                    };
                    Series { id, context, implementation_parameters: row.get::<_, Json<_>>(6)?.0 }
                }
            };
            visitor(&series, stored(row, &runs)?)?;
            last = Some((context_id, series));
        }
        Ok(())
    }

    /// The definitions of the implementations and evaluators behind the attempts in view.
    pub fn definitions_in_view(&self) -> Result<HashSet<Digest>> {
        let series = match self.only_run {
            Some(run) => format!("SELECT series FROM attempts WHERE run = {run}"),
            None => "SELECT series FROM planned".to_owned(),
        };
        let select = format!("SELECT DISTINCT record -> 'implementation_definition', record -> 'evaluator_definition'
            FROM contexts WHERE id IN (SELECT context FROM series WHERE id IN ({series}))");
        let mut digests = HashSet::new();
        self.each(&select, |row| {
            let (Json(implementation), Json(evaluator)): (Json<Digest>, _) = row.try_into()?;
            digests.extend([implementation, evaluator]);
            Ok(())
        })?;
        Ok(digests)
    }

    /// How many stored attempts the last run's plan has no place for, and the ID of the latest run
    /// that measured one. An attempt whose place a newer one has taken is not among them.
    pub fn left_out(&self) -> Result<Option<(i64, String)>> {
        let select = "
            WITH named AS (SELECT series.id, label, implementation_parameters AS parameters FROM series JOIN contexts ON contexts.id = context),
            firsts AS (
                SELECT named.*, repetitions AS first FROM named JOIN planned ON series = named.id
                UNION ALL SELECT *, 0 FROM named WHERE (label, parameters) NOT IN (SELECT label, parameters FROM named JOIN planned ON series = named.id)),
            left_out AS (
                SELECT max(run) AS run FROM firsts CROSS JOIN attempts ON series = firsts.id AND repetition >= first AND NOT retired
                GROUP BY label, parameters, repetition)
            SELECT count, run_id FROM runs JOIN (SELECT count(*) AS count, max(run) AS run FROM left_out) ON run = id WHERE ? IS NULL";
        Ok(self.connection().query_row(select, [self.only_run], |row| row.try_into()).optional()?)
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

    pub fn dataset_definition(&self, series: &Series) -> Result<Digest> {
        let select = "SELECT json_quote(dataset_definition) FROM series JOIN contexts ON contexts.id = context WHERE series.id = ?";
        Ok(self.connection().query_row(select, [series.id], |row| row.get::<_, Json<_>>(0))?.0)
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
