//! What a run adds to the store.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use metewand_protocol::{Digest, json::Object};

use super::{Json, Store};
use crate::record::{Context, Definition, RunRecord, Series, identity};
use crate::run::{Event, Observer};

/// About the most work that a power cut may cost.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

impl Store {
    pub fn define(&self, definition: &Definition) -> Result<Digest> {
        let digest = identity(definition);
        let insert = "INSERT OR IGNORE INTO definitions (digest, record) VALUES (?, ?)";
        self.writing()?.prepare_cached(insert)?.execute((digest.to_string(), Json(definition)))?;
        Ok(digest)
    }

    /// Adds one series to the plan for each set of `parameters`, and retires its earlier attempts.
    pub fn enroll(
        &self,
        context: Context,
        dataset_definition: Digest,
        parameters: impl Iterator<Item = Object>,
        repetitions: u32,
    ) -> Result<Vec<Series>> {
        let connection = self.writing()?;
        let context_id: i64 = connection
            .prepare_cached("INSERT INTO contexts (digest, record, dataset_definition) VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET digest = digest RETURNING id")?
            .query_row((identity(&context).as_bytes(), Json(&context), dataset_definition.to_string()), |row| row.get(0))?;
        let context = Arc::new(context);
        let enroll = |implementation_parameters: Object| {
            let id = connection
                .prepare_cached("INSERT INTO series (context, implementation_parameters) VALUES (?, ?) ON CONFLICT DO UPDATE SET context = context RETURNING id")?
                .query_row((context_id, Json(&implementation_parameters)), |row| row.get(0))?;
            connection
                .prepare_cached("UPDATE attempts SET retired = 1 WHERE series = ? AND NOT retired")?
                .execute([id])?;
            connection
                .prepare_cached("INSERT INTO planned (series, repetitions) VALUES (?, ?)")?
                .execute((id, repetitions))?;
            Ok(Series { id, context: context.clone(), implementation_parameters })
        };
        parameters.map(enroll).collect()
    }
}

/// Writes a run's events to the store.
pub struct Recorder<'a> {
    store: &'a Store,
    run: i64,
    /// Since when committed attempts have waited for a sync.
    unsynced: Option<Instant>,
}

impl<'a> Recorder<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, run: 0, unsynced: None }
    }

    fn begin(&mut self, run: &RunRecord) -> Result<()> {
        let connection = self.store.writing()?;
        connection.execute("DELETE FROM planned", [])?;
        connection.execute("INSERT INTO runs (record) VALUES (?)", [Json(run)])?;
        self.run = connection.last_insert_rowid();
        Ok(())
    }

    fn record(&mut self, event: &Event) -> Result<()> {
        match event {
            Event::Began(run) => self.begin(run)?,
            Event::Greeted { definition, sdk } => {
                let update = "UPDATE definitions SET sdk = ? WHERE digest = ?";
                self.store
                    .writing()?
                    .prepare_cached(update)?
                    .execute((Json(sdk), definition.to_string()))?;
                return Ok(());
            }
            Event::Finished { series, repetition, id, attempt } => {
                let insert = "INSERT INTO attempts (attempt_id, run, series, repetition, status, record) VALUES (?, ?, ?, ?, ?, ?)";
                let status: &str = attempt.outcome.status().into();
                self.store.writing()?.prepare_cached(insert)?.execute((
                    id,
                    self.run,
                    series.id,
                    repetition,
                    status,
                    Json(attempt),
                ))?;
                self.unsynced.get_or_insert_with(Instant::now);
            }
            Event::Ended => {
                self.store
                    .writing()?
                    .execute("UPDATE runs SET finished = 1 WHERE id = ?", [self.run])?;
            }
            Event::Starting { is_short: true, .. }
                if self.unsynced.is_none_or(|since| since.elapsed() < SYNC_INTERVAL) =>
            {
                return Ok(());
            }
            Event::Starting { .. } | Event::Making(_) => {
                self.store.commit()?;
                return self.unsynced.take().map_or(Ok(()), |_| self.store.sync());
            }
            Event::Warning(_) | Event::Unmade(..) | Event::Downloaded { .. } => return Ok(()),
        }
        self.store.commit()
    }
}

impl Observer for Recorder<'_> {
    fn observe(&mut self, event: &Event) -> Result<()> {
        self.record(event)
            .with_context(|| format!("cannot write to the store in {}", self.store.dir.display()))
    }
}

impl Drop for Recorder<'_> {
    fn drop(&mut self) {
        if self.unsynced.is_some() {
            // The attempts are committed; the kernel writes them out soon in any case.
            let _ = self.store.sync();
        }
    }
}
