//! Carries out a plan, and tells its observers what happens.
//!
//! `cast` pins down the benchmark's parts, `survey` finds what the store has, and `queue` hands
//! the rest to each `job`. `attempt` stages one, and `trial` is its sequence of requests.

mod attempt;
mod cast;
mod check;
mod containment;
mod copies;
mod curve;
mod dataset;
mod dispatch;
mod envelope;
mod evaluation;
mod event;
mod forecast;
mod inventory;
mod job;
mod output;
mod pool;
mod queue;
mod scratch;
mod setup;
mod solver;
mod sources;
mod supply;
mod survey;
mod trial;
mod working_copy;

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

use crate::manifest::{Benchmark, Mistake};
use crate::plan::{Plan, Selection};
use crate::plugins::Lineup;
use crate::provision::{Notice, Site};
use crate::record::{RunRecord, short_id};
use crate::store::Store;
use crate::system::{self, Signals};
use crate::worker::{Halt, Halted};
use cast::Cast;
pub use event::{Event, Observer};
pub use forecast::Forecast;
use scratch::Scratch;

/// What to run, all of it checked.
pub struct Order<'a> {
    pub benchmark: &'a Benchmark,
    pub plan: Plan<'a>,
    pub selection: &'a Selection,
    pub lineup: &'a Lineup,
    /// Make and measure again what the store already has.
    pub fresh: bool,
    /// The `--set` arguments, for the record.
    pub overrides: Vec<String>,
}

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
    let observers = Mutex::new(observers);
    let emit = |event: Event| {
        observers
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter_mut()
            .try_for_each(|observer| observer.observe(&event))
    };
    conclude(Run::new(order, store, &emit).and_then(|run| run.carry_out()))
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
        let (signals, record) =
            (Signals::install().context("cannot listen for signals")?, record(order)?);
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
            store,
            signals: &signals,
            cache,
            private,
            fresh: order.fresh,
            machine: &record.machine.kind(),
            announce: &announce,
        };
        Ok(Self {
            cast: Cast::new(order, site)?,
            order,
            record,
            store,
            scratch,
            signals,
            patience: None,
            emit,
        })
    }

    fn benchmark(&self) -> &'a Benchmark {
        self.order.benchmark
    }
}

fn record(order: &Order) -> Result<RunRecord> {
    let (now, machine) = (SystemTime::now(), system::machine()?);
    Ok(RunRecord {
        id: short_id(&(now, std::process::id(), &machine.hostname)),
        benchmark: order.benchmark.name.clone(),
        manifest: std::path::absolute(&order.benchmark.document.path)?
            .to_string_lossy()
            .into_owned(),
        overrides: order.overrides.clone(),
        started_at: humantime::format_rfc3339_seconds(now).to_string(),
        product_version: env!("CARGO_PKG_VERSION").to_owned(),
        git_commit: system::git_commit(&order.benchmark.dir),
        machine,
        planned: order.plan.attempts(order.selection) as u64,
    })
}
