//! Further calls. Where no attempt follows a first call in its process, the implementation is
//! called again, and the median of those calls is stored beside the first.

use std::collections::HashMap;
use std::mem::take;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use metewand_protocol::Role;

use super::queue::Task;
use super::trial::{Afterwards, Trial};
use crate::record::{Attempt, Call, Context, Cost, Failure, Outcome, Point, kinds_differ};
use crate::results::score;
use crate::worker::{Halt, Halted, History};

/// Further calls go on for about as long as a process takes to start, shared by its configurations.
const FURTHER_TIME: Duration = Duration::from_millis(25);
const MOST_CALLS: usize = 9;
/// A solver this slow gets further calls only while they differ from its first ones.
const SLOW: Duration = Duration::from_secs(1);
/// A first call that takes this much longer than later ones, or this many times as long, has left
/// more behind than warm processor caches.
const WARMING_NS: f64 = 1e6;
const WARMING_FACTOR: f64 = 100.0;
const LEAST_WARMING_NS: f64 = 50e3;

/// For each slow configuration by its label, the sums of its first and of its further calls.
#[derive(Default)]
pub struct Probes(Mutex<HashMap<String, (f64, f64)>>);

impl Probes {
    fn sums(&self) -> MutexGuard<'_, HashMap<String, (f64, f64)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Makes the attempt's own call, and any further ones.
pub fn perform(trial: &mut Trial, task: &Task, probes: &Probes) -> Halted<Afterwards> {
    let (series, afterwards) = (trial.solver.series, trial.perform()?);
    let is_repeatable = afterwards == Afterwards::Keep && !trial.solver.is_program();
    let Some(point) = solution(trial.attempt, &series.context).filter(|_| is_repeatable) else {
        return Ok(afterwards);
    };
    let (time, history) = (point.cost().time_without_waiting(), &mut trial.solver.worker.history);
    if trial.attempt.call == Some(Call::Later) {
        note_later_call(history, series.id, time);
        return Ok(afterwards);
    }
    history.first_call = Some((series.id, time));
    let preparation = trial.attempt.prepare_time.filter(|_| trial.setup_key.is_none());
    let is_slow = trial.attempt.solving_time()
        + Duration::from_nanos(preparation.unwrap_or_default().0)
        > SLOW;
    let is_known_alike = |&(first, later): &(f64, f64)| !kinds_differ(first, later);
    if !task.is_last_in_pass
        || (is_slow && probes.sums().get(&series.to_string()).is_some_and(is_known_alike))
    {
        return Ok(afterwards);
    }

    let mut first = take(trial.attempt);
    trial.judged = take(&mut first.points);
    let allowance = FURTHER_TIME / task.entries().len() as u32;
    let (calls, afterwards) = call_again(trial, allowance)?;
    if matches!(trial.attempt.outcome, Outcome::Invalid(_)) {
        return Ok(afterwards);
    }
    *trial.attempt = Attempt { points: take(&mut trial.judged), ..first };
    let later = calls.last().and_then(|last| last.points.last()).map(|it| it.cost());
    if let Some(later) = later.filter(|_| is_slow) {
        let mut sums = probes.sums();
        let (first_sum, later_sum) = sums.entry(series.to_string()).or_default();
        *first_sum +=
            trial.attempt.points.last().map_or(0.0, |it| it.cost().time_without_waiting());
        *later_sum += later.time_without_waiting();
    }
    let alike: Vec<_> =
        calls.iter().filter(|call| is_as_good(call, trial.attempt, &series.context)).collect();
    for (at, point) in trial.attempt.points.iter_mut().enumerate() {
        point.later = median(alike.iter().map(|call| call.points[at].cost()).collect());
    }
    let later = solution(trial.attempt, &series.context).and_then(|point| point.later);
    if let Some(later) = later {
        note_later_call(&mut trial.solver.worker.history, series.id, later.time_without_waiting());
    }
    Ok(afterwards)
}

/// A call that fails or is invalid stays in `trial.attempt`, where it takes the first one's place.
fn call_again(trial: &mut Trial, allowance: Duration) -> Halted<(Vec<Attempt>, Afterwards)> {
    let (start, mut calls) = (Instant::now(), Vec::new());
    loop {
        // In a new process this call would have had its files, and all of the memory.
        let has_lost_files = trial.solver.worker.history.has_lost_files;
        let afterwards = match trial.perform() {
            Err(Halt::Fault(fault))
                if fault.role == Some(Role::Implementation)
                    && fault.kind != Failure::DatasetMutation
                    && (has_lost_files || fault.kind == Failure::MemoryLimit) =>
            {
                take(trial.attempt);
                return Ok((calls, Afterwards::Kill));
            }
            Err(Halt::Fault(mut fault)) => {
                fault.reason += WHEN;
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
                of_point.into_iter().chain([reason]).for_each(|reason| *reason += WHEN);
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

const WHEN: &str = " (when called again in the same process)";

/// The point at which an attempt has solved its problem, if it has.
pub fn solution<'p>(attempt: &'p Attempt, context: &'p Context) -> Option<&'p Point> {
    let ranking = context.ranking.as_ref();
    score::decisive(&attempt.points, |point| point.quality(ranking)).filter(|point| {
        matches!(attempt.outcome, Outcome::Ok)
            && point.quality(ranking).has_reached() != Some(false)
    })
}

/// The attempt keeps the first call's metrics, so a later call's time may stand beside them only
/// if it took the same steps to a result that is no worse.
fn is_as_good(later: &Attempt, first: &Attempt, context: &Context) -> bool {
    let ranking = context.ranking.as_ref();
    let (Some(ours), Some(theirs)) = (solution(later, context), solution(first, context)) else {
        return false;
    };
    let [quality, standard] = [ours, theirs].map(|point| point.quality(ranking));
    let is_worse = quality.metric().zip(standard.metric()).is_some_and(|(ours, theirs)| {
        !score::are_equal(ours, theirs) && score::loss(ranking, ours - theirs) > 0.0
    });
    later.points.iter().map(|it| &it.control).eq(first.points.iter().map(|it| &it.control))
        && ours.control == theirs.control
        && (quality.has_reached() == Some(true) || !is_worse)
}

fn median(mut costs: Vec<Cost>) -> Option<Cost> {
    costs.sort_by_key(|cost| cost.time);
    costs.get(costs.len().saturating_sub(1) / 2).copied()
}

fn note_later_call(history: &mut History, series: i64, later: f64) {
    if let Some((_, first)) = history.first_call.take_if(|(id, _)| *id == series) {
        let telling = (WARMING_FACTOR * later).clamp(LEAST_WARMING_NS, WARMING_NS);
        history.has_warmed |= kinds_differ(first, later) && first - later > telling;
    }
}
