//! Brings another store's results into this one. Nothing is committed here, so that a store
//! found to be damaged halfway leaves no trace.

use std::collections::{HashMap, HashSet};

use anyhow::{Context as _, Result};
use metewand_protocol::Digest;
use rusqlite::OptionalExtension;
use rusqlite::types::Value;

use super::payloads::DamagedPayload;
use super::{IN_VIEW, Json, Memo, Store};
use crate::manifest::KeepResults;
use crate::record::{RunRecord, SeenStamps};

/// Of two series in the same place of the plan that share a repetition and a kind of machine,
/// the one measured earlier is out of date.
const DROP_OUTDATED: &str = "
    DELETE FROM planned WHERE rowid IN (
        SELECT old.rowid FROM planned old JOIN planned new ON new.position = old.position AND new.series != old.series
        JOIN attempts a ON a.series = old.series AND NOT a.retired
        JOIN attempts b ON b.series = new.series AND b.repetition = a.repetition AND NOT b.retired
        JOIN runs earlier ON earlier.id = a.run JOIN runs later ON later.id = b.run
        WHERE earlier.record ->> 'machine_kind' = later.record ->> 'machine_kind'
            AND (earlier.record ->> 'started_at', earlier.record ->> 'id') < (later.record ->> 'started_at', later.record ->> 'id'))";

/// Each row of one store's table, with its place in another's.
type Places = HashMap<i64, i64>;

pub struct Merged {
    pub added: u64,
    /// Files that the same worker found otherwise in the two stores' runs.
    pub differing: Vec<String>,
    series: Places,
    runs: Places,
}

impl Store {
    /// Fails if the database, or a file or log of an attempt in view, is not as it was written.
    pub fn verify(&self) -> Result<()> {
        super::database::check(&self.connection())?;
        let payloads = self.payloads_of_attempts(IN_VIEW, Err)?;
        payloads.into_iter().try_for_each(|digest| self.copy_payload(digest, std::io::sink()))
    }

    /// Adds the runs, attempts and payloads of `other`, and leaves the view as it is. With
    /// `restamp`, the files that its workers used are taken as they are here, not on its machine.
    pub fn absorb(&self, other: &Self, restamp: Option<&dyn Fn(&str) -> Digest>) -> Result<Merged> {
        self.absorb_payloads(other)?;
        other.each("SELECT digest, record, sdk FROM definitions", |row| {
            self.write("INSERT INTO definitions VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET sdk = coalesce(sdk, excluded.sdk)", values::<3>(row)?)
        })?;
        let started = |store: &Self| store.last_run().ok().map(|(run, ..)| run.started_at);
        let insert = format!(
            "INSERT OR {} INTO memos VALUES (?, ?, ?)",
            if started(other) > started(self) { "REPLACE" } else { "IGNORE" }
        );
        other.each(
            "SELECT kind, key, record FROM memos WHERE kind IN ('dataset', 'build')",
            |row| self.write(&insert, values::<3>(row)?),
        )?;
        let differing = self.absorb_seen_files(other, restamp)?;

        let (mut runs, mut contexts, mut series, mut known) =
            (Places::new(), Places::new(), Places::new(), HashSet::new());
        other.each("SELECT run_id, record, id FROM runs", |row| {
            let [run_id, record] = values(row)?;
            let (id, is_new) = self.find_or_add(
                "SELECT id FROM runs WHERE run_id = ?",
                [&run_id],
                "INSERT INTO runs (run_id, record) VALUES (?, ?)",
                [&run_id, &record],
            )?;
            known.extend((!is_new).then_some(id));
            runs.insert(row.get(2)?, id);
            Ok(())
        })?;
        other.each("SELECT digest, label, record, dataset_definition, id FROM contexts", |row| {
            let context = values::<4>(row)?;
            let insert = "INSERT INTO contexts (digest, label, record, dataset_definition) VALUES (?, ?, ?, ?)";
            contexts.insert(row.get(4)?, self.find_or_add("SELECT id FROM contexts WHERE digest = ?", [&context[0]], insert, context.each_ref())?.0);
            Ok(())
        })?;
        other.each("SELECT context, implementation_parameters, id FROM series", |row| {
            let key = (place(&contexts, row.get(0)?)?, row.get_ref(1)?.as_str()?);
            let (select, insert) = (
                "SELECT id FROM series WHERE context = ? AND implementation_parameters = ?",
                "INSERT INTO series (context, implementation_parameters) VALUES (?, ?)",
            );
            series.insert(row.get(2)?, self.find_or_add(select, key, insert, key)?.0);
            Ok(())
        })?;
        let mut merged = Merged { added: 0, differing, series, runs };
        self.absorb_attempts(other, &known, &mut merged)?;
        Ok(merged)
    }

    fn absorb_seen_files(
        &self,
        other: &Self,
        restamp: Option<&dyn Fn(&str) -> Digest>,
    ) -> Result<Vec<String>> {
        let mut differing = Vec::new();
        other.each("SELECT key, record FROM memos WHERE kind = 'libraries'", |row| {
            let (key, Json::<SeenStamps>(theirs)) =
                (Digest::from(row.get::<_, [u8; 32]>(0)?), row.get(1)?);
            let mut ours = self
                .recall(Memo::SeenFiles, key)?
                .unwrap_or(SeenStamps { changed: theirs.changed.clone(), ..Default::default() });
            for (path, stamp) in theirs.loaded {
                let stamp = restamp.map_or(stamp, |restamp| restamp(&path));
                if *ours.loaded.entry(path.clone()).or_insert(stamp) != stamp {
                    differing.extend((ours.changed == theirs.changed).then(|| path.clone()));
                    ours.loaded.insert(path, SeenStamps::in_doubt());
                }
            }
            self.remember(Memo::SeenFiles, key, &ours)
        })?;
        Ok(differing)
    }

    /// `known` are our runs that `other` has too, so only theirs can be here already.
    fn absorb_attempts(
        &self,
        other: &Self,
        known: &HashSet<i64>,
        merged: &mut Merged,
    ) -> Result<()> {
        let kept = |row: &rusqlite::Row| {
            row.get::<_, Option<Json<_>>>("kept").map(|it| it.map_or(KeepResults::All, |it| it.0))
        };
        let mut present = HashMap::new();
        if !known.is_empty() {
            self.each(&format!("SELECT attempt_id, id, record -> 'kept_results' AS kept FROM attempts WHERE run IN (SELECT value FROM json_each('{}'))", serde_json::json!(known)), |row| {
                present.insert(row.get::<_, String>(0)?, (row.get::<_, i64>(1)?, kept(row)?));
                Ok(())
            })?;
        }
        other.each("SELECT attempt_id, status, over_limit, limits, record, run, series, repetition, retired, record -> 'kept_results' AS kept FROM attempts ORDER BY id", |row| {
            let [id, status, over_limit, limits, record] = values(row)?;
            match present.get(row.get_ref(0)?.as_str()?) {
                // `other` still has result files that `clean` has dropped here.
                Some(&(id, ours)) if ours < kept(row)? => return self.write("UPDATE attempts SET record = ? WHERE id = ?", (record, id)),
                Some(_) => return Ok(()),
                None => {}
            }
            let (run, series, repetition) = (place(&merged.runs, row.get(5)?)?, place(&merged.series, row.get(6)?)?, row.get::<_, u32>(7)?);
            let is_retired = row.get(8)? || !self.yields_place(series, repetition, run)?;
            merged.added += 1;
            let insert = "INSERT INTO attempts (attempt_id, status, over_limit, limits, record, run, series, repetition, retired) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";
            self.write(insert, (id, status, over_limit, limits, record, run, series, repetition, is_retired))
        })
    }

    /// Retires the attempt that stands here, if any, unless it is of a later run than `run`.
    fn yields_place(&self, series: i64, repetition: u32, run: i64) -> Result<bool> {
        let select = "SELECT attempts.id, runs.record ->> 'started_at' < (SELECT record ->> 'started_at' FROM runs WHERE id = ?3)
            FROM attempts JOIN runs ON runs.id = run WHERE series = ?1 AND repetition = ?2 AND NOT retired";
        let parameters = (series, repetition, run);
        let standing: Option<(i64, bool)> = self
            .connection()
            .prepare_cached(select)?
            .query_row(parameters, |row| row.try_into())
            .optional()?;
        if let Some((id, true)) = standing {
            self.write("UPDATE attempts SET retired = 1 WHERE id = ?", [id])?;
        }
        Ok(standing.is_none_or(|(_, yields)| yields))
    }

    /// Leaves out damaged payloads. [`Self::verify`] tells whether a result in view needs one.
    fn absorb_payloads(&self, other: &Self) -> Result<()> {
        other.each("SELECT digest, bytes FROM payloads", |row| {
            let staged = self.stage_bytes(row.get(1)?)?;
            let is_intact = staged.digest == Digest::from(row.get::<_, [u8; 32]>(0)?);
            if is_intact { self.keep(staged).map(drop) } else { Ok(()) }
        })?;
        other.payload_files().try_for_each(|digest| match self.copy_from(other, digest) {
            Err(error) if error.is::<DamagedPayload>() => Ok(()),
            copied => copied,
        })
    }

    /// Adds the view of `other` to ours if both are of the same plan, and else takes the later.
    pub fn join_view(&self, other: &Self, merged: &Merged) -> Result<()> {
        let (theirs, ours) = (other.last_run()?.0, self.last_run().ok().map(|(run, ..)| run));
        let is_later =
            |ours: &RunRecord| (&ours.started_at, &ours.id) < (&theirs.started_at, &theirs.id);
        match &ours {
            Some(ours) if ours.plan == theirs.plan => {}
            Some(ours) if !is_later(ours) => return self.write("UPDATE view SET surveyed = 0", []),
            _ => {
                self.clear_plan()?;
                self.write("DELETE FROM view", [])?;
            }
        }
        other.each("SELECT position, series, repetitions FROM planned", |row| {
            self.write(
                "INSERT OR IGNORE INTO planned VALUES (?, ?, ?)",
                (row.get::<_, i64>(0)?, place(&merged.series, row.get(1)?)?, row.get::<_, i64>(2)?),
            )
        })?;
        other.each("SELECT run, surveyed FROM view", |row| {
            let insert = "INSERT INTO view VALUES (1, ?1, ?2, 0, ?4 AND ?5) ON CONFLICT DO UPDATE SET attempts = max(attempts, ?2), run = iif(?3, ?1, run), surveyed = surveyed AND ?5";
            self.write(insert, (place(&merged.runs, row.get(0)?)?, theirs.whole as i64, ours.as_ref().is_some_and(is_later), ours.is_none(), row.get::<_, bool>(1)?))
        })
    }

    /// Counts what is now in view, and commits.
    pub fn conclude_merge(&self) -> Result<()> {
        self.write(DROP_OUTDATED, [])?;
        self.write(&format!("UPDATE view SET attempts = max(attempts, count), finished = count >= attempts FROM (SELECT count(*) AS count FROM {IN_VIEW})"), [])?;
        self.commit()?;
        self.sync()
    }

    /// The implementations whose attempts in view are not all of the same installed files.
    pub fn mixed_implementations(&self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        let select = "SELECT record ->> 'implementation' AS name FROM contexts WHERE id IN (
                SELECT context FROM planned JOIN series ON series.id = planned.series
                WHERE EXISTS (SELECT 1 FROM attempts WHERE attempts.series = series.id AND NOT retired))
            GROUP BY name HAVING count(DISTINCT record ->> 'implementation_definition') > 1 OR count(DISTINCT record ->> 'place') > 1";
        self.each(select, |row| row.get(0).map(|name| names.push(name)).map_err(Into::into))?;
        Ok(names)
    }

    /// The row's ID, and whether it is new.
    fn find_or_add(
        &self,
        select: &str,
        key: impl rusqlite::Params,
        insert: &str,
        row: impl rusqlite::Params,
    ) -> Result<(i64, bool)> {
        match self.id(select, key)? {
            Some(id) => Ok((id, false)),
            None => self.write(insert, row).map(|()| (self.connection().last_insert_rowid(), true)),
        }
    }

    /// `visit` must not use this store.
    pub(super) fn each(
        &self,
        select: &str,
        mut visit: impl FnMut(&rusqlite::Row) -> Result<()>,
    ) -> Result<()> {
        let connection = self.connection();
        let mut select = connection.prepare(select)?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            visit(row)?;
        }
        Ok(())
    }
}

fn values<const N: usize>(row: &rusqlite::Row) -> Result<[Value; N]> {
    let values: Vec<Value> = (0..N).map(|column| row.get(column)).collect::<Result<_, _>>()?;
    values.try_into().ok().context("a row is short")
}

fn place(places: &Places, id: i64) -> Result<i64> {
    places.get(&id).copied().context("a row refers to one that is missing")
}
