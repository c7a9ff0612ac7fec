//! Drops all that the results of the manifest as last run do not need.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use metewand_protocol::Digest;
use rusqlite::OptionalExtension;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::payloads::{DamagedPayload, remove_files};
use super::{Json, Store, lacks_room};
use crate::manifest::KeepResults;
use crate::record::{Attempt, Context, Dataset, Definition, identity};

/// Spares a run whole, with its resumptions and shards, if it has the latest attempt of a
/// repetition that is yet to be measured again.
const DROP_REPLACED: &str = "
    WITH groups AS (
        SELECT id AS run, coalesce(record ->> '$.invocation.group', run_id) AS name, record ->> 'started_at' AS started FROM runs),
    spared AS (
        SELECT name, max(started) FROM attempts JOIN groups USING (run) GROUP BY series, repetition HAVING sum(NOT retired) = 0)
    DELETE FROM attempts WHERE retired AND run NOT IN (SELECT run FROM groups WHERE name IN (SELECT name FROM spared))";

const DROP_UNPLANNED: &str = "
    DELETE FROM attempts WHERE id NOT IN (
        SELECT id FROM planned JOIN attempts USING (series) WHERE repetition < repetitions AND NOT retired);
    DELETE FROM series WHERE id NOT IN (SELECT series FROM planned);
    DELETE FROM contexts WHERE id NOT IN (SELECT context FROM series);
    DELETE FROM runs WHERE id NOT IN (SELECT run FROM attempts) AND id NOT IN (SELECT run FROM view);
    DELETE FROM definitions WHERE digest NOT IN (
        SELECT dataset_definition FROM contexts
        UNION SELECT record ->> 'implementation_definition' FROM contexts
        UNION SELECT record ->> 'evaluator_definition' FROM contexts
        UNION SELECT value FROM runs, json_each(record, '$.dataset_definitions'));
    DELETE FROM memos WHERE kind = 'dataset_users'";

/// Notes that attempts with more points than `?2` keep only the results that `?1` names.
const DROP_RESULTS: &str = "
    UPDATE attempts SET record = json_set(record, '$.kept_results', ?1 ->> '$')
    WHERE json_array_length(record, '$.points') > ?2 AND coalesce(record ->> 'kept_results', '') NOT IN ('none', ?1 ->> '$')";

#[derive(Serialize)]
pub struct Cleaned {
    pub attempts_dropped: i64,
    pub bytes_freed: u64,
    /// False if attempts were spared because the next run may need them.
    pub is_complete: bool,
    /// False if the disk had no room to write the database anew.
    pub is_compacted: bool,
}

impl Store {
    /// Keeps the result files that `keep` names. Unless a run has been through the whole plan and
    /// there is no Slurm `submission`, attempts that are out of view may be current, and stay.
    pub fn clean(self, keep: KeepResults, submission: &Path) -> Result<Cleaned> {
        let select = "SELECT finished AND surveyed FROM view";
        let is_surveyed = self.connection().query_row(select, [], |row| row.get(0)).optional()?;
        let is_complete = is_surveyed == Some(true) && !submission.exists();
        let (dir, attempts, bytes) = (self.dir.clone(), self.count_attempts()?, size(&self.dir));
        let shrink = || self.shrink(keep, is_complete, submission);
        // On a full disk the first try removes only files, which may make room for the second.
        let left = shrink().or_else(|_| shrink());
        let is_compacted = !left.as_ref().is_err_and(lacks_room);
        if !is_compacted && !self.connection().is_autocommit() {
            self.connection().execute_batch("ROLLBACK")?;
        }
        let left = if is_compacted { left? } else { self.count_attempts()? };
        drop(self);
        let bytes_freed = bytes.saturating_sub(size(&dir));
        Ok(Cleaned { attempts_dropped: attempts - left, bytes_freed, is_complete, is_compacted })
    }

    fn count_attempts(&self) -> Result<i64> {
        Ok(self.connection().query_row("SELECT count(*) FROM attempts", [], |row| row.get(0))?)
    }

    /// Gives how many attempts are left.
    fn shrink(&self, keep: KeepResults, is_complete: bool, submission: &Path) -> Result<i64> {
        // Nothing goes to the disk before the commit, and the database does not grow into the
        // room that compacting it needs.
        self.connection().execute_batch(
            "PRAGMA cache_spill = off; PRAGMA temp_store = memory; PRAGMA wal_autocheckpoint = 0",
        )?;
        self.writing()?.execute_batch(if is_complete { DROP_UNPLANNED } else { DROP_REPLACED })?;
        self.write(DROP_RESULTS, (Json(keep), keep.most_points()))?;
        let needed = self.needed_payloads(submission)?;
        let rows: Vec<[u8; 32]> = self
            .connection()
            .prepare("SELECT digest FROM payloads")?
            .query_map([], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        rows.into_iter()
            .filter(|digest| !needed.contains(&Digest::from(*digest)))
            .try_for_each(|digest| self.write("DELETE FROM payloads WHERE digest = ?", [digest]))?;
        // No row may outlast the file that it names, even through a power cut, unless removing
        // the files is the only way to make room.
        let committed = self.commit().and_then(|()| self.sync());
        if committed.as_ref().err().is_none_or(lacks_room) {
            remove_files(&self.dir, |name| name.parse().is_ok_and(|it| !needed.contains(&it)))?;
        }
        committed?;
        let connection = self.connection();
        connection.execute_batch("PRAGMA cache_spill = on; PRAGMA temp_store = default")?;
        // Each `VACUUM` adds the whole database to the log, so one that went through is not repeated.
        if connection.query_row("PRAGMA freelist_count", [], |row| row.get::<_, bool>(0))? {
            connection.execute_batch("VACUUM")?;
        }
        connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
        drop(connection);
        self.count_attempts()
    }

    /// The logs and the kept results of the attempts that `selection` names after `FROM`.
    /// `on_damage` is told of a result that cannot be listed.
    pub(super) fn payloads_of_attempts(
        &self,
        selection: &str,
        on_damage: impl Fn(anyhow::Error) -> Result<()>,
    ) -> Result<HashSet<Digest>> {
        let (mut payloads, mut results, reader) = (HashSet::new(), HashSet::new(), self.reader());
        self.each(&format!("SELECT record FROM {selection}"), |row| {
            let Json::<Attempt>(attempt) = row.get(0)?;
            payloads.extend(attempt.logs);
            results.extend(attempt.points_with_files().iter().map(|point| point.result.clone()));
            Ok(())
        })?;
        for result in results {
            match reader.result_files(&result) {
                Err(error) if error.is::<DamagedPayload>() => on_damage(error)?,
                files => payloads.extend(files?.values().map(|file| file.sha256)),
            }
        }
        Ok(payloads)
    }

    /// Also forgets the datasets and builds that are not among them.
    fn needed_payloads(&self, submission: &Path) -> Result<HashSet<Digest>> {
        let mut needed = self.payloads_of_attempts("attempts", |_| Ok(()))?;
        // The stores of Slurm tasks link to the payloads that they start from.
        let entries = walkdir::WalkDir::new(submission).into_iter().flatten();
        let links = entries.filter(|entry| entry.path_is_symlink());
        needed.extend(links.filter_map(|link| link.file_name().to_str()?.parse::<Digest>().ok()));
        let definitions = self.records::<Definition>("SELECT rowid, record FROM definitions")?;
        for (_, Definition { sources, built, .. }) in &definitions {
            needed.extend(
                sources
                    .values()
                    .chain(built.iter().flat_map(|built| built.values()))
                    .map(|file| file.sha256),
            );
        }
        let contexts = self.records::<Context>("SELECT id, record FROM contexts WHERE id IN (SELECT context FROM planned JOIN series ON series.id = planned.series)")?;
        let datasets: HashSet<_> = contexts
            .iter()
            .flat_map(|(_, context)| [context.dataset_digest, context.posed_digest])
            .flatten()
            .collect();
        for (id, dataset) in
            self.records::<Dataset>("SELECT rowid, record FROM memos WHERE kind = 'dataset'")?
        {
            match datasets.contains(&identity(&dataset)) {
                true => needed.extend(dataset.files.values().map(|file| file.sha256)),
                false => self.write("DELETE FROM memos WHERE rowid = ?", [id])?,
            }
        }
        for (id, files) in self
            .records::<Value>("SELECT rowid, record -> 'files' FROM memos WHERE kind = 'build'")?
        {
            if !definitions
                .iter()
                .any(|(_, definition)| serde_json::json!(definition.built) == files)
            {
                self.write("DELETE FROM memos WHERE rowid = ?", [id])?;
            }
        }
        Ok(needed)
    }

    fn records<T: DeserializeOwned>(&self, select: &str) -> Result<Vec<(i64, T)>> {
        let connection = self.connection();
        let mut select = connection.prepare(select)?;
        Ok(select
            .query_map([], |row| Ok((row.get(0)?, row.get::<_, Json<T>>(1)?.0)))?
            .collect::<Result<_, _>>()?)
    }
}

fn size(dir: &Path) -> u64 {
    let is_ours = |entry: &walkdir::DirEntry| {
        entry.depth() != 1 || entry.file_name().to_string_lossy().starts_with("metewand")
    };
    let entries = walkdir::WalkDir::new(dir).max_depth(2).into_iter().filter_entry(is_ours);
    entries.flatten().filter_map(|entry| entry.metadata().ok()).map(|metadata| metadata.len()).sum()
}
