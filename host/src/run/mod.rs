//! Carries out a plan, and tells its observers what happens.

mod attempt;
mod cast;
mod check;
mod containment;
mod copies;
mod curve;
mod dataset;
mod envelope;
mod evaluation;
mod event;
mod inventory;
mod job;
mod output;
mod pool;
mod queue;
mod scratch;
mod setup;
mod solver;
mod supply;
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
use job::Job;
use queue::Queue;
use scratch::Scratch;

/// What to run, all of it checked.
pub struct Order<'a> {
    pub benchmark: &'a Benchmark,
    pub plan: Plan<'a>,
    pub selection: &'a Selection,
    pub lineup: &'a Lineup,
    /// The `--set` arguments, for the record.
    pub overrides: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Finished,
    Interrupted,
}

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
    emit: &'a (dyn Fn(Event) -> Result<()> + Sync),
}

/// Each event reaches `observers` in their order.
pub fn run(
    order: &Order,
    store: &Store,
    observers: &mut [&mut (dyn Observer + Send)],
) -> Result<Ending> {
    let observers = Mutex::new(observers);
    let emit = |event: Event| {
        observers
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter_mut()
            .try_for_each(|observer| observer.observe(&event))
    };
    let ended = unless_interrupted(Run::new(order, store, &emit).and_then(|run| run.carry_out()))?;
    Ok(ended.map_or(Ending::Interrupted, |()| Ending::Finished))
}

/// What is wrong with the workers; None if interrupted.
pub fn check(
    order: &Order,
    store: &Store,
    progress: &mut (dyn Observer + Send),
) -> Result<Option<Vec<Mistake>>> {
    let progress = Mutex::new(progress);
    // The faults are reported together at the end.
    let emit = |event: Event| {
        if matches!(event, Event::Unmade(..)) {
            Ok(())
        } else {
            progress.lock().unwrap_or_else(PoisonError::into_inner).observe(&event)
        }
    };
    unless_interrupted(
        Run::new(order, store, &emit)
            .and_then(|run| Run { patience: Some(check::PATIENCE), ..run }.check()),
    )
}

fn unless_interrupted<T>(ended: Halted<T>) -> Result<Option<T>> {
    match ended {
        Ok(value) => Ok(Some(value)),
        Err(Halt::Interrupted) => Ok(None),
        Err(Halt::Host(error)) => Err(error),
        Err(Halt::Fault(_) | Halt::NotApplicable(_)) => {
            unreachable!("these end an attempt, not the run")
        }
    }
}

impl<'a> Run<'a> {
    fn new(
        order: &'a Order,
        store: &'a Store,
        emit: &'a (dyn Fn(Event) -> Result<()> + Sync),
    ) -> Halted<Self> {
        let (signals, record, scratch) = (
            Signals::install().context("cannot listen for signals")?,
            record(order)?,
            Scratch::new()?,
        );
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

    fn carry_out(&self) -> Halted<()> {
        let mut job = Job::new(self)?;
        self.benchmark()
            .document
            .refuse_any(job.untaken_semantics()?)
            .map_err(anyhow::Error::from)?;
        (self.emit)(Event::Began(&self.record))?;
        let mut queue = Queue::new(self);
        while let Some(task) = queue.next(&mut job)? {
            job.take_on(&task)?;
        }
        job.finish()?;
        Ok((self.emit)(Event::Ended)?)
    }

    fn benchmark(&self) -> &Benchmark {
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
