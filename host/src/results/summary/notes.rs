//! The circumstances of a group's measurements, and what a reader should be told of them.

use std::collections::BTreeMap;

use metewand_protocol::{Digest, ProblemContractId};

use super::Contestant;
use crate::manifest::Timing;
use crate::record::{Context, Status};
use crate::results::figures;
use crate::store::Stored;

/// A request and its answer take some tens of microseconds, and are on the clock.
const NEAR_THE_FLOOR_NS: f64 = 100_000.0;
/// An attempt was held up if it waited for a core for this part of its time, and this long.
const BUSY_SHARE: f64 = 0.1;
const BUSY_NS: u64 = 200_000;

#[derive(Default)]
pub struct Circumstances {
    machine: Constant<String>,
    contract: Constant<ProblemContractId>,
    timing: Constant<Timing>,
    dataset_by_seed: BTreeMap<u32, Constant<Digest>>,
    run: Constant<String>,
    times_writing: Constant<bool>,
    timed: u64,
    held_up: u64,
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
        self.run.see(&stored.run.id);
        if let Some(digest) = &context.dataset_digest {
            self.dataset_by_seed.entry(context.seed_index).or_default().see(digest);
        }
        if let Some(times_writing) = &attempt.times_writing {
            self.times_writing.see(times_writing);
        }
        let waited = point.waited.unwrap_or_default().0;
        self.timed += 1;
        self.held_up +=
            u64::from(waited > BUSY_NS && waited as f64 > BUSY_SHARE * point.time.0 as f64);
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
        let near_the_floor = named(field, |time, _| time < NEAR_THE_FLOOR_NS);
        let prepared = named(field, |time, prepare| prepare > time.max(10.0 * NEAR_THE_FLOOR_NS));
        let mixtures = self.mixtures();
        let notes = [
            (!mixtures.is_empty()).then(|| format!(
                "The figures mix {}. `metewand run --fresh` measures them all alike.",
                mixtures.join(" and ")
            )),
            near_the_floor.map(|names| format!(
                "Under {}, much of a time is the protocol's own ({names}). Give each attempt more work.",
                figures::time(NEAR_THE_FLOOR_NS)
            )),
            prepared.filter(|_| timing == Timing::ExecuteOnly).map(|names| format!(
                "Preparation outweighs execution ({names}). `timing = \"prepare_and_execute\"` counts both."
            )),
            (self.held_up as f64 > BUSY_SHARE * self.timed as f64).then(|| {
"The machine was busy: attempts waited for a core. Measure again with `--fresh` when it is idle.".to_owned()
}),
            self.run.varies.then(|| {
                "These times come from different runs, and the machine may have drifted. `--fresh` measures them together.".to_owned()
            }),
            self.times_writing.varies.then(|| {
                "Writing the result is on the clock for some implementations only. See `times_writing` in the export.".to_owned()
            }),
        ];
        notes.into_iter().flatten().collect()
    }
}

/// The contestants whose median times of execution and preparation meet a condition.
fn named(field: &[Contestant], applies: impl Fn(f64, f64) -> bool) -> Option<String> {
    let mut found = field.iter().filter(|one| {
        let prepare = one.prepare_time_ns.map_or(0.0, |time| time.median);
        one.result_time_ns.is_some_and(|time| applies(time.median, prepare))
    });
    let first = found.next()?.label();
    Some(match found.count() {
        0 => first.to_string(),
        more => format!("{first} and {more} more"),
    })
}
