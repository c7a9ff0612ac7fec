//! What a run adds to the store.

use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use metewand_protocol::Digest;

use super::{Json, Store};
use crate::record::{Definition, identity};
use crate::run::{Event, Observer};

/// About the most work that a power cut may cost.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

impl Store {
    pub fn define(&self, definition: &Definition) -> Result<Digest> {
        let digest = identity(definition);
        let insert = "INSERT OR IGNORE INTO definitions (digest, record) VALUES (?, ?)";
        self.write(insert, (digest.to_string(), Json(definition)))?;
        Ok(digest)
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
}

impl Observer for Recorder<'_> {
    fn observe(&mut self, event: &Event) -> Result<()> {
        let store = self.store;
        match event {
            Event::Began { run, unselected, .. } => {
                store.write(
                    "INSERT INTO runs (run_id, record) VALUES (?, ?)",
                    (&run.id, Json(run)),
                )?;
                self.run = store.connection().last_insert_rowid();
                store.write(
                    "INSERT OR REPLACE INTO view VALUES (1, ?, ?, 0, 1)",
                    (self.run, (run.planned + unselected) as i64),
                )?;
            }
            Event::Greeted { definition, sdk } => {
                return store.write(
                    "UPDATE definitions SET sdk = ?1 WHERE digest = ?2 AND sdk IS NOT ?1",
                    (Json(sdk), definition.to_string()),
                );
            }
            Event::Finished { series, repetition, id, limits, attempt } => {
                let insert = "INSERT INTO attempts (attempt_id, run, series, repetition, status, over_limit, limits, record) VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
                let (status, is_over_limit) =
                    (<&str>::from(attempt.outcome.status()), attempt.outcome.is_over_limit());
                store.write(
                    insert,
                    (
                        id,
                        self.run,
                        series.id,
                        repetition,
                        status,
                        is_over_limit,
                        Json(limits),
                        Json(attempt),
                    ),
                )?;
                self.unsynced.get_or_insert_with(Instant::now);
            }
            Event::HandedOver { attempts } => {
                // Making the datasets may have shown more results to be current than the survey could.
                store.write(
                    &format!(
                        "UPDATE view SET attempts = ? + (SELECT count(*) FROM {})",
                        super::IN_VIEW
                    ),
                    [*attempts as i64],
                )?;
                return store.commit().and_then(|()| store.sync());
            }
            Event::Extended { attempts, .. } => {
                return store.write("UPDATE view SET attempts = attempts + ?", [*attempts as i64]);
            }
            Event::Ended => store.write("UPDATE view SET finished = 1", [])?,
            Event::Starting { is_short: true, .. }
                if self.unsynced.is_none_or(|since| since.elapsed() < SYNC_INTERVAL) =>
            {
                return Ok(());
            }
            Event::Starting { .. } | Event::Making(_) => {
                store.commit()?;
                return self
                    .unsynced
                    .take()
                    .map_or(Ok(()), |_| store.sync().with_context(|| store.unwritable()));
            }
            Event::Reused(_) | Event::Warning(_) | Event::Unmade(..) | Event::Downloaded { .. } => {
                return Ok(());
            }
        }
        store.commit()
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
