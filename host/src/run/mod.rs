//! Carries out a plan, and tells its observers what happens.
//!
//! `cast` pins down the benchmark's parts, `survey` finds what the store has, and `queue` hands
//! the rest to each `job`. `attempt` stages one, `trial` is the sequence of requests of one call,
//! and `further` adds later calls to a first one.

mod attempt;
mod budget;
mod cast;
mod check;
mod containment;
mod copies;
mod curve;
mod dataset;
mod dispatch;
mod earlier;
mod envelope;
mod evaluation;
mod event;
mod forecast;
mod further;
mod ground;
mod handover;
mod interface;
mod inventory;
mod job;
mod order;
mod output;
mod pool;
mod precision;
mod queue;
mod result_files;
mod scratch;
mod setup;
mod signatures;
mod solver;
mod sources;
mod stride;
mod supply;
mod survey;
mod trial;
mod working_copy;

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

use crate::manifest::{Benchmark, Implementation, Mistake, Timing};
use crate::plan::Selection;
use crate::provision::{Notice, Site};
use crate::record::{RunRecord, identity, short_id};
use crate::store::Store;
use crate::system::{self, Signals};
use crate::worker::{Halt, Halted, Secrets, variables};
use budget::TimeBudget;
use cast::Cast;
pub use earlier::{CostlyRerun, Reuse};
pub use event::{Event, Observer};
pub use forecast::Forecast;
use further::Probes;
pub use handover::Dispatch;
pub use order::Order;
use scratch::Scratch;

/// Each idle worker holds memory and descriptors. With more than these, none is left idle.
const MOST_IDLE: usize = 32;
/// The descriptors that one job may need, with that many idle workers.
const OPEN_FILES: u64 = 1024;

/// Ctrl-C, or a request to terminate.
#[derive(Debug, thiserror::Error)]
#[error(
    "interrupted; the attempts that had finished are kept, and the next run goes on from there"
)]
pub struct Interrupted;

type Emit<'a> = &'a (dyn Fn(Event) -> Result<()> + Sync);

/// What all the parts of a run share.
struct Run<'a> {
    order: &'a Order<'a>,
    record: RunRecord,
    cast: Cast<'a>,
    store: &'a Store,
    scratch: Scratch,
    signals: Signals,
    secrets: Secrets,
    launching: Mutex<()>,
    processes: AtomicU64,
    budget: TimeBudget,
    probes: Probes,
    /// How many processes were ended because their first call may have left a cache.
    warmed_processes: AtomicU64,
    /// For each implementation, whether each of its attempts is known to get a process of its own.
    is_single_use: Vec<AtomicBool>,
    /// A limit on every request, in place of the manifest's.
    patience: Option<Duration>,
    emit: Emit<'a>,
}

/// Each event reaches `observers` in their order.
pub fn run(
    order: &Order,
    store: &Store,
    observers: &mut [&mut (dyn Observer + Send)],
) -> Result<()> {
    observed(order, store, observers, |run| run.carry_out())
}

/// Makes all but the attempts, and gives those to `submit`. Gives whether any were left.
pub fn dispatch(
    order: &Order,
    store: &Store,
    observers: &mut [&mut (dyn Observer + Send)],
    submit: impl FnOnce(Dispatch) -> Result<()>,
) -> Result<bool> {
    observed(order, store, observers, |run| run.hand_over(submit))
}

fn observed<T>(
    order: &Order,
    store: &Store,
    observers: &mut [&mut (dyn Observer + Send)],
    work: impl FnOnce(&Run) -> Halted<T>,
) -> Result<T> {
    let observers = Mutex::new(observers);
    let emit = |event: Event| {
        observers
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter_mut()
            .try_for_each(|observer| observer.observe(&event))
    };
    conclude(Run::new(order, store, &emit).and_then(|run| work(&run)))
}

/// What is wrong with the workers.
pub fn check(
    order: &Order,
    store: &Store,
    progress: &mut (dyn Observer + Send),
) -> Result<Vec<Mistake>> {
    let progress = Mutex::new(progress);
    let emit = |event: Event| match event {
        // The faults are reported together at the end.
        Event::Unmade(..) => Ok(()),
        _ => progress.lock().unwrap_or_else(PoisonError::into_inner).observe(&event),
    };
    conclude(
        Run::new(order, store, &emit)
            .and_then(|run| Run { patience: Some(check::PATIENCE), ..run }.check()),
    )
}

/// What [`run`] would do. With a store that only reads, nothing is made or changed.
pub fn forecast(order: &Order, store: &Store) -> Result<Vec<Forecast>> {
    conclude(Run::new(order, store, &|_| Ok(())).and_then(|run| run.forecast()))
}

fn conclude<T>(ended: Halted<T>) -> Result<T> {
    ended.map_err(|halt| match halt {
        Halt::Interrupted => Interrupted.into(),
        Halt::Host(error) => error,
        Halt::Fault(_) | Halt::NotApplicable(_) => {
            unreachable!("these end an attempt, not the run")
        }
    })
}

impl<'a> Run<'a> {
    fn new(order: &'a Order, store: &'a Store, emit: Emit<'a>) -> Halted<Self> {
        let benchmark = order.benchmark;
        // The tasks of a submission have been through this, and do not know its selection.
        if store.is_writable() && order.pins.is_none() {
            let workers = order.plan.needed(order.selection).workers(benchmark);
            let unset = workers.into_iter().flat_map(variables::unset).collect();
            benchmark.document.refuse_any(unset).map_err(anyhow::Error::from)?;
        }
        // An evaluator sees what an implementation writes, so each worker hides the secrets of all.
        let secrets = Secrets::of(&Selection::uniform(benchmark, true).workers(benchmark))?;
        system::allow_open_files(OPEN_FILES * benchmark.jobs as u64);
        let (signals, record) =
            (Signals::install().context("cannot listen for signals")?, record(order, store)?);
        let scratch = Scratch::new(&record.id, store)?;
        let announce = |notice: Notice| match notice {
            Notice::Making(what) => emit(Event::Making(what)),
            Notice::Downloaded { bytes, of } => emit(Event::Downloaded { bytes, of }),
            Notice::Failed(key, fault) => emit(Event::Unmade(key, fault)),
        };
        let cache = &scratch.cache()?;
        let private =
            [&order.benchmark.dir, store.dir(), scratch.root(), cache].map(Path::to_owned);
        let private = &private
            .into_iter()
            .chain(std::env::home_dir().filter(|home| home != "/"))
            .collect::<Vec<_>>();
        let site = Site {
            benchmark,
            secrets: &secrets,
            is_for_slurm: order.place.is_some(),
            store,
            signals: &signals,
            cache,
            private,
            fresh: order.starts_over(),
            pins: order.pins,
            machine: &record.machine_kind,
            announce: &announce,
        };
        let cast = Cast::new(order, site)?;
        let plan = identity(&(record.plan, cast.written()));
        let record = RunRecord {
            plan,
            dataset_definitions: cast.dataset_definitions(),
            invocation: Some(order.invocation(&record.id, plan)),
            ..record
        };
        let is_single_use = |it: &Implementation| {
            it.worker.form.is_program()
                || !it.settings.reuse_workers
                || order.benchmark.timing == Timing::ColdEndToEnd
        };
        Ok(Self {
            cast,
            order,
            record,
            store,
            scratch,
            signals,
            secrets,
            launching: Mutex::new(()),
            processes: AtomicU64::new(0),
            budget: TimeBudget::new(order.benchmark.time_budget),
            probes: Probes::default(),
            warmed_processes: AtomicU64::new(0),
            is_single_use: order
                .benchmark
                .implementations
                .iter()
                .map(|it| is_single_use(it).into())
                .collect(),
            patience: None,
            emit,
        })
    }

    fn benchmark(&self) -> &'a Benchmark {
        self.order.benchmark
    }

    fn next_process(&self) -> u64 {
        self.processes.fetch_add(1, Ordering::Relaxed)
    }

    fn keeps_none_idle(&self) -> bool {
        self.benchmark().implementations.len() + self.benchmark().problems.len() > MOST_IDLE
    }

    fn has_further_rounds(&self) -> bool {
        self.benchmark().implementations.iter().any(|it| self.order.is_open_ended(it))
    }

    /// The store has so many of the planned attempts, and so many from further rounds.
    fn announce_reused(&self, planned: u64, further: u64) -> Result<()> {
        if further > 0 {
            (self.emit)(Event::Extended { attempts: further, time_left: None })?;
        }
        (self.emit)(Event::Reused(planned + further))
    }
}

fn record(order: &Order, store: &Store) -> Result<RunRecord> {
    let (now, machine) = (SystemTime::now(), system::machine()?);
    let whole = order.plan.attempts(order.selection) as u64;
    Ok(RunRecord {
        id: short_id(&(now, std::process::id(), &machine.hostname)),
        benchmark: order.benchmark.name.clone(),
        manifest: order.benchmark.file.to_string_lossy().into_owned(),
        benchmark_from_store: store.path_to(&order.benchmark.dir),
        overrides: order.overrides.clone(),
        started_at: humantime::format_rfc3339_millis(now).to_string(),
        product_version: env!("CARGO_PKG_VERSION").to_owned(),
        git_commit: order.git_commit.clone(),
        machine_kind: machine.kind(),
        machine,
        plan: identity(&order.benchmark.document.value),
        planned: order.share.map_or(whole, |share| share.count(..)),
        whole,
        invocation: None,
        manifest_digest: Some(order.benchmark.digest()),
        dataset_definitions: Default::default(),
        devices: variables::devices(),
    })
}
