//! Further calls. Where no attempt follows a first call in its process, the implementation is
//! called again, and the median of those calls is stored beside the first.

use std::collections::HashMap;
use std::mem::take;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use metewand_protocol::Role;

use super::queue::Task;
use super::trial::{Afterwards, Trial};
use crate::record::{Attempt, Call, Context, Cost, Failure, Outcome, kinds_differ};
use crate::results::score;
use crate::worker::{Halt, Halted, History};

/// Further calls go on for about as long as a process takes to start, shared by its configurations.
const FURTHER_TIME: Duration = Duration::from_millis(25);
const MOST_CALLS: usize = 9;
/// A solver this slow gets further calls only while they differ from its first ones.
const SLOW: Duration = Duration::from_secs(1);
/// A first call has left more behind than warm processor caches if it takes this much longer than
/// later ones, or if it takes twice as long and the second of these longer.
const WARMING_NS: (f64, f64) = (1e6, 50e3);
/// A later call's metric may be worse than the first's by this part, as threads or chance make it.
const METRIC_TOLERANCE: f64 = 0.01;
/// A batch is made again if one of this many times as many calls has become possible.
const TOO_SMALL: u64 = 4;
const ON_A_LATER_CALL: &str = " (when called again in the same process)";

/// For each slow configuration by its label, the sums of its first and of its further calls.
#[derive(Default)]
pub struct Probes(Mutex<HashMap<String, (f64, f64)>>);

impl Probes {
    fn sums(&self) -> MutexGuard<'_, HashMap<String, (f64, f64)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Makes the attempt's own call, and any further ones. `is_last` if no attempt of its
/// configuration is sure to follow in its process.
pub fn perform(
    trial: &mut Trial,
    task: &Task,
    is_last: bool,
    probes: &Probes,
) -> Halted<Afterwards> {
    let (series, afterwards) = (trial.solver.series, in_a_full_batch(trial)?);
    if afterwards != Afterwards::Keep || trial.solver.is_program() {
        return Ok(afterwards);
    }
    let time = last_time(trial.attempt);
    let history = &mut trial.solver.worker.history;
    if trial.attempt.call == Some(Call::Later) {
        note_later_call(history, series.id, time);
        return Ok(afterwards);
    }
    let preparation = trial.attempt.prepare_time.filter(|_| trial.setup_key.is_none());
    let preparation = Duration::from_nanos(preparation.unwrap_or_default().0);
    let is_slow = preparation + trial.attempt.solving_time() > SLOW;
    let is_known_alike = |&(first, later): &(f64, f64)| !kinds_differ(first, later);
    if is_slow && probes.sums().get(&series.to_string()).is_some_and(is_known_alike) {
        return Ok(afterwards);
    }
    history.first_call = Some((series.id, time));
    // A process that has grown large is replaced before the next attempt.
    let is_last = is_last || trial.solver.worker.restart_peak()?;
    if !is_last || !matches!(trial.attempt.outcome, Outcome::Ok) {
        return Ok(afterwards);
    }

    let mut first = take(trial.attempt);
    trial.judged = take(&mut first.points);
    let (calls, afterwards) = call_again(trial, FURTHER_TIME / task.entries().len() as u32)?;
    if matches!(trial.attempt.outcome, Outcome::Invalid(_)) {
        return Ok(afterwards);
    }
    let is_batched = calls.last().is_some_and(|call| call.is_batched);
    *trial.attempt = Attempt { points: take(&mut trial.judged), is_batched, ..first };
    if let Some(later) = calls.iter().map(last_time).reduce(f64::min) {
        note_later_call(&mut trial.solver.worker.history, series.id, later);
        if is_slow {
            let mut sums = probes.sums();
            let sums = sums.entry(series.to_string()).or_default();
            *sums = (sums.0 + time, sums.1 + later);
        }
    }
    let alike: Vec<_> =
        calls.iter().filter(|call| is_as_good(call, trial.attempt, &series.context)).collect();
    for (at, point) in trial.attempt.points.iter_mut().enumerate() {
        point.later = median(alike.iter().map(|call| call.points[at].cost()).collect());
    }
    Ok(afterwards)
}

/// A batch is sized by the call before it. If that was a slow first call, a short function's next
/// call only shows the right size, and is made again.
fn in_a_full_batch(trial: &mut Trial) -> Halted<Afterwards> {
    let planned = trial.batch_size().unwrap_or(1);
    let afterwards = trial.perform()?;
    let is_too_small = trial.attempt.call == Some(Call::Later)
        && matches!(trial.attempt.outcome, Outcome::Ok)
        && trial.batch_size().is_some_and(|possible| possible >= TOO_SMALL * planned);
    if afterwards != Afterwards::Keep || !is_too_small {
        return Ok(afterwards);
    }
    take(trial.attempt);
    trial.perform()
}

/// In nanoseconds, without waits for a core.
fn last_time(attempt: &Attempt) -> f64 {
    attempt.points.last().map_or(0.0, |point| point.cost().time_without_waiting())
}

/// A call that fails or is invalid stays in `trial.attempt`, where it takes the first one's place.
fn call_again(trial: &mut Trial, allowance: Duration) -> Halted<(Vec<Attempt>, Afterwards)> {
    let (start, mut calls) = (Instant::now(), Vec::new());
    loop {
        // In a new process this call would have had its files, and all of the memory.
        let has_lost_files = trial.solver.worker.history.has_lost_files;
        let afterwards = match in_a_full_batch(trial) {
            Err(Halt::Fault(fault))
                if fault.role == Some(Role::Implementation)
                    && fault.kind != Failure::DatasetMutation
                    && (has_lost_files || fault.kind == Failure::MemoryLimit) =>
            {
                take(trial.attempt);
                return Ok((calls, Afterwards::Kill));
            }
            Err(Halt::Fault(mut fault)) => {
                fault.reason += ON_A_LATER_CALL;
                return Err(Halt::Fault(fault));
            }
            ended => ended?,
        };
        match &mut trial.attempt.outcome {
            Outcome::Invalid(_) if has_lost_files => {
                take(trial.attempt);
                return Ok((calls, Afterwards::ShutDown));
            }
            Outcome::Invalid(reason) => {
                let of_point = trial.attempt.points.last_mut().and_then(|it| it.reason.as_mut());
                of_point.into_iter().chain([reason]).for_each(|reason| *reason += ON_A_LATER_CALL);
                return Ok((calls, afterwards));
            }
            _ => calls.push(take(trial.attempt)),
        }
        if afterwards != Afterwards::Keep
            || calls.len() == MOST_CALLS
            || start.elapsed() >= allowance
            || trial.solver.worker.restart_peak()?
        {
            return Ok((calls, afterwards));
        }
    }
}

/// The attempt keeps the first call's metrics, so a later call's time may stand beside them only
/// if it took the same steps to a result that is about as good.
fn is_as_good(later: &Attempt, first: &Attempt, context: &Context) -> bool {
    let ranking = context.ranking.as_ref();
    let [ours, theirs] =
        [later, first].map(|it| score::decisive(&it.points, |it| it.quality(ranking)));
    let Some((ours, theirs)) = ours.zip(theirs) else { return false };
    let [quality, standard] = [ours, theirs].map(|point| point.quality(ranking));
    let is_worse = quality.metric().zip(standard.metric()).is_some_and(|(ours, theirs)| {
        score::loss(ranking, ours - theirs) > METRIC_TOLERANCE * theirs.abs()
    });
    later.points.iter().map(|it| &it.control).eq(first.points.iter().map(|it| &it.control))
        && ours.control == theirs.control
        && quality.has_reached() == standard.has_reached()
        && (quality.has_reached() == Some(true) || !is_worse)
}

fn median(mut costs: Vec<Cost>) -> Option<Cost> {
    costs.sort_by_key(|cost| cost.time);
    costs.get(costs.len().saturating_sub(1) / 2).copied()
}

fn note_later_call(history: &mut History, series: i64, later: f64) {
    if let Some((_, first)) = history.first_call.take_if(|(id, _)| *id == series) {
        let telling = later.clamp(WARMING_NS.1, WARMING_NS.0);
        history.has_warmed |= kinds_differ(first, later) && first - later > telling;
    }
}
