//! The circumstances of a group's measurements, and what a reader should be told of them.

use std::collections::BTreeMap;

use metewand_protocol::{Digest, ProblemContractId};

use super::Contestant;
use super::samples::Clock;
use crate::manifest::Timing;
use crate::record::{Context, Status};
use crate::results::figures;
use crate::results::score::Load;
use crate::store::Stored;

/// A request and its answer take some tens of microseconds, and are on the clock.
const NEAR_THE_FLOOR_NS: f64 = 100_000.0;

#[derive(Default)]
pub struct Circumstances {
    machine: Constant<String>,
    contract: Constant<ProblemContractId>,
    timing: Constant<Timing>,
    dataset_by_seed: BTreeMap<u32, Constant<Digest>>,
    run: Constant<String>,
    times_writing: Constant<bool>,
    load: Load,
    lacks_processes: bool,
}

/// Something that ought to be the same for all attempts.
struct Constant<T> {
    first: Option<T>,
    varies: bool,
}

impl<T> Default for Constant<T> {
    fn default() -> Self {
        Self { first: None, varies: false }
    }
}

impl<T: Clone + PartialEq> Constant<T> {
    fn see(&mut self, value: &T) {
        self.varies |= self.first.get_or_insert_with(|| value.clone()) != value;
    }
}

impl Circumstances {
    pub fn add(&mut self, context: &Context, stored: &Stored) {
        let attempt = &stored.attempt;
        let is_ok = attempt.outcome.status() == Status::Ok;
        let Some(point) = attempt.points.last().filter(|_| is_ok) else { return };
        self.machine.see(&stored.run.machine_kind);
        self.contract.see(&context.problem_contract_id);
        self.timing.see(&context.timing);
        self.run.see(stored.run.invocation.as_ref().map_or(&stored.run.id, |it| &it.group));
        self.lacks_processes |= stored.run.group().is_none();
        if let Some(digest) = &context.dataset_digest {
            self.dataset_by_seed.entry(context.seed_index).or_default().see(digest);
        }
        if let Some(times_writing) = &attempt.times_writing {
            self.times_writing.see(times_writing);
        }
        self.load.add(point.cost());
    }

    /// What differs among the results, so that they cannot be ranked.
    pub fn mixtures(&self) -> Vec<&'static str> {
        let kinds = [
            (self.machine.varies, "kinds of machine"),
            (self.dataset_by_seed.values().any(|digest| digest.varies), "dataset contents"),
            (self.contract.varies, "problem contracts"),
            (self.timing.varies, "clocks"),
        ];
        kinds.into_iter().filter_map(|(varies, kind)| varies.then_some(kind)).collect()
    }

    pub fn notes(&self, field: &[Contestant], timing: Timing) -> Vec<String> {
        let near_the_floor =
            named(field, |one, time| one.clock == Clock::RoundTrips && time < NEAR_THE_FLOOR_NS);
        let prepared = named(field, |one, time| {
            one.prepare_time_ns.is_some_and(|it| it.median > time.max(10.0 * NEAR_THE_FLOOR_NS))
        });
        let left_running = named(field, |one, _| one.left_running);
        let mixtures = self.mixtures();
        let notes = [
            (!mixtures.is_empty()).then(|| format!(
                "The figures mix {}. One run of the whole benchmark measures them all alike.",
                mixtures.join(" and ")
            )),
            near_the_floor.map(|names| format!(
                "Under {}, much of a time is the protocol's own ({names}). Give each attempt more work.",
                figures::time(NEAR_THE_FLOOR_NS)
            )),
            prepared.filter(|_| timing == Timing::ExecuteOnly).map(|names| format!(
                "Preparation outweighs execution ({names}). `timing = \"prepare_and_execute\"` counts both."
            )),
            left_running.map(|names| format!(
                "Processes were still running well after the program had exited, and their work is not in its time ({names})."
            )),
            self.load.is_busy().then(|| {
                "The machine was busy: attempts waited for a core. Measure again when it is idle.".to_owned()
            }),
            self.lacks_processes.then(|| {
                "An earlier version of Metewand measured these, all in one process, so they count as one draw. Measure again for intervals.".to_owned()
            }),
            self.run.varies.then(|| {
                "These times come from different runs, and the machine may have drifted. One run of the whole benchmark, without `--reuse`, interleaves them.".to_owned()
            }),
            self.times_writing.varies.then(|| {
                "Writing the result is on the clock for some implementations only. See `times_writing` in the export.".to_owned()
            }),
        ];
        notes.into_iter().flatten().collect()
    }
}

/// The contestants that meet a condition, which is also given their median time.
fn named(field: &[Contestant], applies: impl Fn(&Contestant, f64) -> bool) -> Option<String> {
    let mut found =
        field.iter().filter(|one| one.result_time_ns.is_some_and(|time| applies(one, time.median)));
    let first = found.next()?.label();
    Some(match found.count() {
        0 => first.to_string(),
        more => format!("{first} and {more} more"),
    })
}
