//! Which attempts of a plan the store already has.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use metewand_protocol::{Digest, json::Object};
use rusqlite::OptionalExtension;

use super::{Json, Store};
use crate::manifest::KeepResults;
use crate::record::{Attempt, Context, Limits, Series, Status, identity};

pub const NOT_REUSED: &str = "a run measures again, unless it is given --reuse";

/// The series of one implementation in one comparison.
pub struct Enrollment {
    pub context: Arc<Context>,
    pub dataset_definition: Digest,
    /// Of its first series in the whole plan.
    pub position: i64,
    pub repetitions: u32,
    /// Whether further rounds may add to `repetitions`.
    pub is_open_ended: bool,
    pub limits: Limits,
    pub keep_results: KeepResults,
    pub policy: Policy,
    /// If given, the attempts of other groups of runs are measured again.
    pub only_group: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Policy {
    /// It is not selected, so what is current stays in view and nothing is to do.
    Observe,
    /// What is missing or has failed is to do.
    Resume,
    /// Only what is missing is.
    Complete,
    Fresh,
}

pub struct Enrolled {
    pub series: Series,
    pub position: i64,
    /// For each repetition, whether this run is to make it.
    pub due: Vec<bool>,
    /// The attempts that stand, among those that are this run's and among the others.
    pub reused: u64,
    pub others: u64,
    /// The attempts of further rounds that stand, and the repetition after the last of all.
    pub further: u64,
    pub next_repetition: u32,
    /// Whether one of them went over a limit that still holds.
    pub is_over_limit: bool,
    /// Why earlier attempts no longer stand, if some did.
    pub lapsed: Option<&'static str>,
}

impl Store {
    pub fn clear_plan(&self) -> Result<()> {
        self.write("DELETE FROM planned", [])
    }

    /// Puts a series for each of `parameters` in view, and retires its attempts that do not stand.
    pub fn enroll(
        &self,
        enrollment: &Enrollment,
        parameters: impl Iterator<Item = Object>,
        is_ours: &dyn Fn(i64, u32) -> bool,
    ) -> Result<Vec<Enrolled>> {
        let Enrollment { context, dataset_definition, policy, repetitions, .. } = enrollment;
        let digest = identity(&**context);
        let find_or_add =
            |find: &dyn Fn() -> Result<Option<i64>>, add: &dyn Fn() -> Result<()>| match find()? {
                None if *policy != Policy::Observe => add().and_then(|()| find()),
                found => Ok(found),
            };
        let context_id = find_or_add(
            &|| self.id("SELECT id FROM contexts WHERE digest = ?", [digest.as_bytes()]),
            &|| {
                let insert = "INSERT INTO contexts (digest, label, record, dataset_definition) VALUES (?, ?, ?, ?)";
                self.write(
                    insert,
                    (
                        digest.as_bytes(),
                        context.label().as_bytes(),
                        Json(&**context),
                        dataset_definition.to_string(),
                    ),
                )
            },
        )?;
        let enroll = |(position, implementation_parameters): (i64, Object)| {
            let key = (context_id, serde_json::to_string(&implementation_parameters)?);
            let key = || (key.0, key.1.as_str());
            let id = find_or_add(
                &|| {
                    self.id(
                        "SELECT id FROM series WHERE context = ? AND implementation_parameters = ?",
                        key(),
                    )
                },
                &|| {
                    self.write(
                        "INSERT INTO series (context, implementation_parameters) VALUES (?, ?)",
                        key(),
                    )
                },
            )?;
            let series = Series {
                id: id.unwrap_or(-1),
                context: context.clone(),
                implementation_parameters,
            };
            let mut enrolled = Enrolled {
                series,
                position,
                due: (0..*repetitions).map(|repetition| is_ours(position, repetition)).collect(),
                reused: 0,
                others: 0,
                further: 0,
                next_repetition: *repetitions,
                is_over_limit: false,
                lapsed: None,
            };
            if id.is_some() {
                self.write("DELETE FROM planned WHERE position = ?", [position])?;
                let in_view = if enrollment.is_open_ended { u32::MAX } else { *repetitions };
                self.write("INSERT INTO planned VALUES (?, ?, ?)", (position, id, in_view))?;
                self.review(enrollment, &mut enrolled)?;
            }
            Ok(enrolled)
        };
        (enrollment.position..).zip(parameters).map(enroll).collect()
    }

    fn review(
        &self,
        Enrollment { limits, keep_results, policy, is_open_ended, only_group, .. }: &Enrollment,
        enrolled: &mut Enrolled,
    ) -> Result<()> {
        let mut retired = Vec::new();
        let select = "SELECT id, repetition, status, over_limit, limits,
                ?2 IS NULL OR run IN (SELECT id FROM runs WHERE record ->> '$.invocation.group' = ?2),
                iif(instr(record, '\"kept_results\"'), record -> 'kept_results', NULL)
            FROM attempts WHERE series = ?1 AND NOT retired";
        for row in self.connection().prepare_cached(select)?.query_map(
            (enrolled.series.id, only_group),
            |row| {
                let has_failed = row.get_ref(2)?.as_str()? == <&str>::from(Status::Failed);
                Ok((
                    row.get::<_, i64>(0)?,
                    row.get::<_, u32>(1)?,
                    has_failed,
                    row.get::<_, bool>(3)?,
                    row.get::<_, Json<Limits>>(4)?.0,
                    row.get::<_, bool>(5)?,
                    row.get::<_, Option<Json<KeepResults>>>(6)?,
                ))
            },
        )? {
            let (id, repetition, has_failed, is_over_limit, then, is_of_the_group, kept) = row?;
            let lacks_files = kept.is_some_and(|kept| kept.0 < *keep_results);
            let is_ours = enrolled.due.get(repetition as usize).copied();
            let lapsed = match if is_ours == Some(false) { Policy::Observe } else { *policy } {
                Policy::Fresh => Some(NOT_REUSED),
                Policy::Resume | Policy::Complete if !is_of_the_group => Some(NOT_REUSED),
                _ if (is_over_limit && then != *limits) || limits.are_tighter_than(&then) => {
                    Some("a limit changed")
                }
                Policy::Resume | Policy::Complete if lacks_files => {
                    Some("`keep_results` asks for files that were not kept")
                }
                // An attempt of a further round would not be made again, so its failure must stay.
                Policy::Resume if has_failed && !is_over_limit && is_ours.is_some() => {
                    Some("it failed last time")
                }
                _ => None,
            };
            if lapsed.is_some() {
                enrolled.lapsed = lapsed;
                retired.push(id);
            } else if let Some(is_ours) = is_ours {
                enrolled.due[repetition as usize] = false;
                *if is_ours { &mut enrolled.reused } else { &mut enrolled.others } += 1;
                enrolled.is_over_limit |= is_over_limit;
            } else if *is_open_ended {
                enrolled.further += 1;
                enrolled.next_repetition = enrolled.next_repetition.max(repetition + 1);
            }
        }
        retired
            .into_iter()
            .try_for_each(|id| self.write("UPDATE attempts SET retired = 1 WHERE id = ?", [id]))
    }

    /// The attempts of a series that stand, each with its repetition.
    pub fn attempts_of(&self, series: &Series) -> Result<Vec<(u32, Attempt)>> {
        let select = "SELECT repetition, record FROM attempts WHERE series = ? AND NOT retired";
        let connection = self.connection();
        let mut select = connection.prepare_cached(select)?;
        let rows =
            select.query_map([series.id], |row| Ok((row.get(0)?, row.get::<_, Json<_>>(1)?.0)))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// What all the attempts that stand took to make, whatever they were made for.
    pub fn time_invested(&self) -> Result<Duration> {
        let select = "SELECT total(max(coalesce(record ->> 'elapsed', 0), coalesce(record ->> '$.points[#-1].time', 0)))
            FROM attempts WHERE NOT retired";
        let nanoseconds: f64 = self.connection().query_row(select, [], |row| row.get(0))?;
        Ok(Duration::from_nanos(nanoseconds as u64))
    }

    /// The context under which the same names and parameters were last measured, and the
    /// definition that made its dataset.
    pub fn last_measured(&self, like: &Context) -> Result<Option<(Context, Digest)>> {
        let select = "SELECT contexts.record, json_quote(dataset_definition) FROM contexts
            JOIN series ON series.context = contexts.id JOIN attempts ON attempts.series = series.id AND NOT retired
            WHERE label = ? ORDER BY attempts.id DESC LIMIT 1";
        let found = self
            .connection()
            .prepare_cached(select)?
            .query_row([like.label().as_bytes()], |row| row.try_into())
            .optional()?;
        Ok(found.map(|(Json(context), Json(definition))| (context, definition)))
    }

    pub(super) fn id(
        &self,
        select: &str,
        parameters: impl rusqlite::Params,
    ) -> Result<Option<i64>> {
        Ok(self
            .connection()
            .prepare_cached(select)?
            .query_row(parameters, |row| row.get(0))
            .optional()?)
    }
}
