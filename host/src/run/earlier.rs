//! What becomes of the attempts that are in the store as a run begins.

use std::time::Duration;

use anyhow::Result;

use super::{Order, Run, conclude};
use crate::record::Invocation;
use crate::store::Store;
use crate::worker::Halted;

/// Attempts that took longer than this are not measured again without being asked for.
const COSTLY: Duration = Duration::from_secs(600);

/// What the command line or the manifest says about earlier attempts.
#[derive(Clone, Copy, PartialEq)]
pub enum Reuse {
    /// `--reuse`, or `reuse = true`.
    Always,
    /// `reuse = false`: only to finish a run.
    OnlyToResume,
    /// The same, but a run that would replace costly attempts is refused.
    Unstated,
    /// `--fresh`.
    Never,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "this run would measure again {attempts} attempts that {cost}, though nothing tracked has changed for them. Nothing was started
To keep them, and measure only the rest:
    {command} --reuse
To measure everything again:
    {command} --fresh"
)]
pub struct CostlyRerun {
    attempts: u64,
    cost: String,
    command: String,
}

impl Order<'_> {
    /// The same order, as the continuation of the last run in `store` if that is the same run and
    /// has not finished. `was_submitted` if Slurm has only just finished it.
    pub fn continuing(&self, store: &Store, was_submitted: bool) -> Result<Self> {
        let store = store.reader();
        let unfinished =
            store.last_run().ok().filter(|(_, finished, _)| was_submitted || !finished);
        let Some((last, ..)) = unfinished.filter(|_| self.reuse != Reuse::Never) else {
            return Ok(self.clone());
        };
        let now = self.as_if_reusing(&store, |run| Ok(run.record.clone()))?;
        let is_same = |then: &Invocation| {
            last.plan == now.plan
                && then.selection == self.selection_digest()
                && (self.shard.is_none() || then.shard == self.shard)
                && (self.reuse == Reuse::Always || !then.reuses)
        };
        Ok(Self { continues: last.invocation.clone().filter(is_same), ..self.clone() })
    }

    /// Refuses to replace by mere habit what `--reuse` would keep, if that was costly.
    pub fn protect_costly_attempts(&self, store: &Store) -> Result<()> {
        if self.reuse != Reuse::Unstated || self.continues.is_some() {
            return Ok(());
        }
        let (store, is_on_slurm) = (store.reader(), self.place.is_some());
        if store.last_run().is_err() || (!is_on_slurm && store.time_invested()? <= COSTLY) {
            return Ok(());
        }
        let (attempts, time) = self.as_if_reusing(&store, |run| run.reusable())?;
        let cost = match Duration::from_secs(time.as_secs()) {
            _ if is_on_slurm && attempts > 0 => "ran on Slurm".to_owned(),
            whole if time > COSTLY => format!("took {}", humantime::format_duration(whole)),
            _ => return Ok(()),
        };
        let words: Vec<_> =
            std::env::args_os().map(|it| it.to_string_lossy().into_owned()).collect();
        let command = shlex::try_join(words.iter().map(String::as_str))?;
        Err(CostlyRerun { attempts, cost, command }.into())
    }

    /// `store` only reads, so nothing is made or changed.
    fn as_if_reusing<T>(&self, store: &Store, look: impl FnOnce(&Run) -> Halted<T>) -> Result<T> {
        let order = Self { reuse: Reuse::Always, ..self.clone() };
        conclude(Run::new(&order, store, &|_| Ok(())).and_then(|run| look(&run)))
    }
}

impl<'a> Run<'a> {
    /// How many of this run's attempts are in the store already, and what they took.
    fn reusable(&'a self) -> Halted<(u64, Duration)> {
        let (mut count, mut time) = (0, Duration::ZERO);
        self.survey(|_, _, standing| {
            for series in standing.series.iter().filter(|series| series.reused > 0) {
                for (repetition, attempt) in self.store.attempts_of(&series.series)? {
                    let is_kept =
                        series.due.get(repetition as usize).map_or(series.further > 0, |due| !due);
                    if is_kept
                        && self.order.share.is_none_or(|it| it.holds(series.position, repetition))
                    {
                        let elapsed = Duration::from_nanos(attempt.elapsed.unwrap_or_default().0);
                        count += 1;
                        time += elapsed.max(attempt.solving_time());
                    }
                }
            }
            Ok(())
        })?;
        Ok((count, time))
    }
}
