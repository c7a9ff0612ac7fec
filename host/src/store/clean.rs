//! Drops all that the results of the manifest as last run do not need.

use std::collections::HashSet;

use anyhow::Result;
use metewand_protocol::Digest;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Json, Store};
use crate::record::{Context, Dataset, Definition, identity};

const DROP_UNPLANNED: &str = "
    DELETE FROM attempts WHERE id NOT IN (
        SELECT id FROM planned JOIN attempts USING (series) WHERE repetition < repetitions AND NOT retired);
    DELETE FROM series WHERE id NOT IN (SELECT series FROM planned);
    DELETE FROM contexts WHERE id NOT IN (SELECT context FROM series);
    DELETE FROM runs WHERE id NOT IN (SELECT run FROM attempts) AND id NOT IN (SELECT run FROM view);
    DELETE FROM definitions WHERE digest NOT IN (
        SELECT dataset_definition FROM contexts
        UNION SELECT record ->> 'implementation_definition' FROM contexts
        UNION SELECT record ->> 'evaluator_definition' FROM contexts);
    DELETE FROM memos WHERE kind = 'dataset_users';
    DELETE FROM hashed_files";

#[derive(Serialize)]
pub struct Cleaned {
    pub attempts_dropped: i64,
    pub bytes_freed: u64,
}

impl Store {
    /// Whether a run has been through the whole plan, so that all that is current is in view.
    pub fn knows_what_is_current(&self) -> Result<bool> {
        Ok(self
            .connection()
            .query_row("SELECT finished AND surveyed FROM view", [], |row| row.get(0))?)
    }

    pub fn clean(&self) -> Result<Cleaned> {
        let count = || {
            self.connection()
                .query_row("SELECT count(*) FROM attempts", [], |row| row.get::<_, i64>(0))
        };
        let (attempts, bytes) = (count()?, self.size());
        self.writing()?.execute_batch(DROP_UNPLANNED)?;
        let needed = self.needed_payloads()?;
        let rows: Vec<[u8; 32]> = self
            .connection()
            .prepare("SELECT digest FROM payloads")?
            .query_map([], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        rows.into_iter()
            .filter(|digest| !needed.contains(&Digest::from(*digest)))
            .try_for_each(|digest| self.write("DELETE FROM payloads WHERE digest = ?", [digest]))?;
        self.commit()?;
        // No row may outlast the file that it names, even through a power cut.
        self.sync()?;
        super::payloads::remove_files(&self.dir, |name| {
            name.parse().is_ok_and(|digest| !needed.contains(&digest))
        })?;
        self.connection().execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?;
        Ok(Cleaned {
            attempts_dropped: attempts - count()?,
            bytes_freed: bytes.saturating_sub(self.size()),
        })
    }

    /// Also forgets the datasets and builds that are not among them.
    fn needed_payloads(&self) -> Result<HashSet<Digest>> {
        let mut needed = HashSet::new();
        let mut results = HashSet::new();
        self.visit(|_, stored| {
            needed.extend(stored.attempt.logs);
            results.extend(stored.attempt.points.into_iter().map(|point| point.result));
            Ok(())
        })?;
        for result in results {
            needed.extend(self.result_files(&result)?.values().map(|file| file.sha256));
        }
        let definitions = self.records::<Definition>("SELECT rowid, record FROM definitions")?;
        for (_, Definition { sources, built, .. }) in &definitions {
            needed.extend(
                sources
                    .values()
                    .chain(built.iter().flat_map(|built| built.values()))
                    .map(|file| file.sha256),
            );
        }
        let contexts = self.records::<Context>("SELECT id, record FROM contexts")?;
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

    fn size(&self) -> u64 {
        let is_ours = |entry: &walkdir::DirEntry| {
            entry.depth() != 1 || entry.file_name().to_string_lossy().starts_with("metewand")
        };
        let entries =
            walkdir::WalkDir::new(&self.dir).max_depth(2).into_iter().filter_entry(is_ours);
        entries
            .flatten()
            .filter_map(|entry| entry.metadata().ok())
            .map(|metadata| metadata.len())
            .sum()
    }
}
