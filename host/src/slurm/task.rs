//! One task of the job array, on a compute node. It starts in the submission's folder.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::submission::{BRIEF, Brief, INPUTS, TaskFiles, read};
use crate::manifest::Benchmark;
use crate::plan::{Plan, Selection, Share};
use crate::plugins::Lineup;
use crate::run::{self, Event, Observer, Order};
use crate::store::{Recorder, Store};
use crate::terminal::Progress;

/// The hidden command's name.
pub const COMMAND: &str = "slurm-task";

/// A task that Slurm starts again goes on where it stopped.
pub fn run(task: usize) -> Result<()> {
    let dir = std::env::current_dir()?;
    let (files, brief) = (TaskFiles::new(&dir, task), read::<Brief<Benchmark>>(&dir.join(BRIEF))?);
    let (benchmark, share) = (&brief.benchmark, read::<Share>(&files.share)?);
    let (selection, lineup) = (Selection::uniform(benchmark, true), Lineup::new(benchmark)?);
    let order = Order {
        share: Some(&share),
        place: Some(brief.place),
        pins: Some(&brief.pins),
        overrides: brief.overrides,
        git_commit: brief.git_commit,
        continues: brief.invocation,
        ..Order::new(benchmark, Plan::new(benchmark)?, &selection, &lineup)
    };
    let store = Store::create_from(&dir.join(INPUTS), &files.store)?;
    let mut counter = Counter { file: files.progress, done: 0, written: Instant::now() };
    run::run(
        &order,
        &store,
        &mut [&mut Recorder::new(&store), &mut Progress::default(), &mut counter],
    )?;
    drop(store);
    Ok(fs::write(files.complete, "")?)
}

/// Tells the submitter how far the task has come, since that may not look into its store.
struct Counter {
    file: PathBuf,
    done: u64,
    written: Instant,
}

impl Observer for Counter {
    fn observe(&mut self, event: &Event) -> Result<()> {
        self.done += match event {
            Event::Reused(count) => *count,
            Event::Finished { .. } => 1,
            _ => return Ok(()),
        };
        if self.written.elapsed() >= Duration::from_secs(1) {
            self.written = Instant::now();
            fs::write(&self.file, self.done.to_string())?;
        }
        Ok(())
    }
}
