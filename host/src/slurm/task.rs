//! One task of the job array, on a compute node. It starts in the submission's folder.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, bail, ensure};

use super::submission::{BRIEF, Brief, INPUTS, TaskFiles, read, replace};
use crate::manifest::Benchmark;
use crate::plan::{Plan, Selection, Share};
use crate::plugins::Lineup;
use crate::run::{self, Event, Observer, Order};
use crate::store::{Recorder, Store};
use crate::terminal::Progress;
use crate::worker::Secrets;

/// The hidden command's name.
pub const COMMAND: &str = "slurm-task";

/// A task that Slurm starts again goes on where it stopped.
pub fn run(task: usize) -> Result<()> {
    let dir = std::env::current_dir()?;
    let (files, brief) = (TaskFiles::new(&dir, task), read::<Brief<Benchmark>>(&dir.join(BRIEF))?);
    // The submitter may be merging the store of a task that was requeued as it ended.
    if files.complete.exists() {
        return Ok(());
    }
    let (benchmark, share) = (&brief.benchmark, read::<Share>(&files.share)?);
    let (selection, lineup) = (Selection::uniform(benchmark, true), Lineup::new(benchmark)?);
    require_workers_as_submitted(&brief, files.share.metadata()?.modified()?)?;
    let order = Order {
        share: Some(&share),
        place: Some(brief.place),
        pins: Some(&brief.pins),
        overrides: brief.overrides,
        git_commit: brief.git_commit,
        continues: brief.invocation,
        ..Order::new(benchmark, Plan::new(benchmark)?, &selection, &lineup)
    };
    if let Some(mistake) = order.lack_of_cores() {
        bail!("{}. Check the arguments in `slurm.sbatch` that concern CPUs", mistake.message);
    }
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

/// Slurm or a site's scripts may change a variable on the way to the node, and the user may upgrade
/// a package while the task waits. Results would then be stored under conditions that did not hold.
fn require_workers_as_submitted(brief: &Brief<Benchmark>, submitted: SystemTime) -> Result<()> {
    let evaluators = brief.benchmark.problems.iter().map(|it| &it.evaluator);
    for worker in brief.benchmark.implementations.iter().map(|it| &it.worker).chain(evaluators) {
        let Some(pin) = brief.pins.workers.get(&worker.key.to_string()) else { continue };
        ensure!(
            pin.definition.passed == Secrets::fingerprint(worker),
            "a variable in `{}.pass_env` has another value on this node than it had at the submission. Take it off that list, or keep Slurm from changing it",
            worker.key
        );
        let mut installed = pin.definition.installed.keys().filter(|it| it.starts_with('/'));
        if let Some(path) = installed.find(|it| is_reinstalled(it.as_ref(), submitted)) {
            bail!(
                "{path} has changed since the submission. Run again to submit the benchmark as it is now"
            );
        }
    }
    Ok(())
}

/// Whether a program or a package's record was written or removed after `then`. Digests cannot
/// tell, since a node may have its own copy of the submitter's files.
fn is_reinstalled(path: &Path, then: SystemTime) -> bool {
    let is_new =
        |path: &Path| path.metadata().and_then(|it| it.modified()).is_ok_and(|it| it > then);
    let is_record = path.extension().is_some_and(|it| it == "dist-info")
        || path.parent().is_some_and(|it| it.ends_with("conda-meta"));
    match path.metadata() {
        Ok(file) if file.is_file() && file.permissions().mode() & 0o111 != 0 => is_new(path),
        Ok(_) => (is_record && is_new(path)) || is_new(&path.join("Meta/package.rds")),
        Err(_) => is_record && path.parent().is_some_and(is_new),
    }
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
            // The count is only for show, so a hitch of the file system must not end the task.
            let _ = replace(&self.file, &self.done);
        }
        Ok(())
    }
}
