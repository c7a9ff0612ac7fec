//! The folder that a submitter and its tasks share. An output directory has at most one.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::client::Queue;
use crate::manifest::Benchmark;
use crate::plan::Share;
use crate::provision::{Pins, seen_files};
use crate::record::Invocation;
use crate::run::{Dispatch, Order};
use crate::store::Store;
use crate::system::remove_tree;
use crate::terminal::warn;

/// Written last, so a folder without it was never submitted.
const HEADER: &str = "submission.json";
pub const BRIEF: &str = "brief.json";
/// A store with the payloads and datasets that tasks start from.
pub const INPUTS: &str = "inputs";

pub struct Submission {
    pub dir: PathBuf,
    header: Header,
}

#[derive(Deserialize, Serialize)]
struct Header {
    run_id: String,
    /// Files that have changed since may not be those that its tasks loaded.
    made: SystemTime,
    /// The attempts of each task.
    planned: Vec<u64>,
    #[serde(default = "Queue::at_hand")]
    queue: Queue,
}

/// What every task is told.
#[derive(Deserialize, Serialize)]
pub struct Brief<B> {
    pub benchmark: B,
    pub pins: Pins,
    pub place: String,
    pub overrides: Vec<String>,
    pub git_commit: Option<String>,
    /// That of the submitter's run, of which every task is a part.
    pub invocation: Option<Invocation>,
}

/// The files of one task.
pub struct TaskFiles {
    pub share: PathBuf,
    pub store: PathBuf,
    /// How many attempts it has made.
    pub progress: PathBuf,
    /// There once it has closed its store with all of its share done.
    pub complete: PathBuf,
    log: PathBuf,
}

/// The tasks that have not ended.
pub struct Pending {
    pub tasks: usize,
    pub done: u64,
    pub planned: u64,
    /// The options of `scancel` that select them.
    selector: String,
}

pub fn folder(output_dir: &Path) -> PathBuf {
    output_dir.join("metewand-slurm")
}

impl TaskFiles {
    pub fn new(dir: &Path, task: usize) -> Self {
        let [share, store, progress, complete, log] =
            ["share", "store", "progress", "complete", "log"]
                .map(|kind| dir.join(format!("{task}.{kind}")));
        Self { share, store, progress, complete, log }
    }
}

impl Submission {
    pub fn write(
        order: &Order,
        store: &Store,
        dispatch: Dispatch,
        shares: &[Share],
        queue: Queue,
    ) -> Result<Self> {
        let dir = folder(&store.dir().canonicalize()?);
        let write = || -> Result<Self> {
            // Only an unfinished attempt to submit leaves these.
            if dir.join(INPUTS).exists() {
                remove_tree(&dir)?;
            }
            store.seed(&dir.join(INPUTS), &dispatch.files, &dispatch.recipes)?;
            let Dispatch { pins, record, .. } = dispatch;
            let brief = Brief::<&Benchmark> {
                benchmark: order.benchmark,
                pins,
                place: order.place.clone().unwrap_or_default(),
                overrides: record.overrides,
                git_commit: record.git_commit,
                invocation: record.invocation,
            };
            fs::write(dir.join(BRIEF), serde_json::to_vec(&brief)?)?;
            for (task, share) in shares.iter().enumerate() {
                fs::write(TaskFiles::new(&dir, task).share, serde_json::to_vec(share)?)?;
            }
            let header = Header {
                run_id: record.id,
                made: SystemTime::now(),
                planned: shares.iter().map(|share| share.count(..)).collect(),
                queue,
            };
            let submission = Self { dir: dir.clone(), header };
            // A later binary may replace this one while tasks wait. The copy has the job's name, so
            // that a task left over from an earlier submission in this folder cannot start it.
            fs::copy(std::env::current_exe()?, dir.join(submission.job_name()))?;
            replace(&dir.join(HEADER), &submission.header)?;
            Ok(submission)
        };
        write().with_context(|| format!("cannot write {}", dir.display()))
    }

    /// Records the cluster that has taken the job.
    pub fn move_to(&mut self, cluster: String) -> Result<()> {
        self.header.queue.clusters = Some(cluster);
        replace(&self.dir.join(HEADER), &self.header)
    }

    /// The tasks that wait or run. None if Slurm cannot say: a controller that is away for a while
    /// has not lost its jobs.
    pub fn queued(&self) -> Option<BTreeSet<usize>> {
        let tasks = self.header.queue.tasks(&self.job_name());
        tasks
            .inspect_err(|it| warn(&format!("cannot tell which Slurm tasks have ended: {it:#}")))
            .ok()
    }

    pub fn find(store: &Store) -> Result<Option<Self>> {
        let dir = folder(store.dir());
        dir.join(HEADER)
            .exists()
            .then(|| Ok(Self { header: read(&dir.join(HEADER))?, dir }))
            .transpose()
    }

    pub fn job_name(&self) -> String {
        format!("metewand-{}", self.header.run_id)
    }

    pub fn tasks(&self) -> usize {
        self.header.planned.len()
    }

    /// It starts in the submission's folder, so no path of the user's becomes a shell word.
    pub fn task_command(&self) -> String {
        format!("exec ./{} {} \"$SLURM_ARRAY_TASK_ID\"", self.job_name(), super::task::COMMAND)
    }

    /// Merges each task that is complete or, if `queued` is known, no longer among those. Once
    /// none is left, the submission is removed.
    pub fn collect(
        &self,
        store: &Store,
        queued: Option<&BTreeSet<usize>>,
    ) -> Result<Option<Pending>> {
        // NFS remembers for up to a minute that a name was missing, but checks with the server
        // whenever a folder is opened. An error must not pass for a missing file either.
        let list = || self.dir.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<_>>();
        let present: BTreeSet<PathBuf> =
            list().with_context(|| format!("cannot list {}", self.dir.display()))?;
        let clusters = self.header.queue.clusters.iter().map(|it| format!(" --clusters {it}"));
        let mut pending = Pending {
            tasks: 0,
            done: 0,
            planned: self.header.planned.iter().sum(),
            selector: format!("--name {}{}", self.job_name(), clusters.collect::<String>()),
        };
        let mut ended = Vec::new();
        for (task, planned) in self.header.planned.iter().enumerate() {
            let files = TaskFiles::new(&self.dir, task);
            if !present.contains(&files.share) {
                pending.done += planned;
            } else if present.contains(&files.complete)
                || queued.is_some_and(|queued| !queued.contains(&task))
            {
                pending.done += planned;
                merge(store, task, &files, self.header.made).with_context(|| {
                    format!(
                        "cannot merge {}. To give up what it holds, remove it",
                        files.store.display()
                    )
                })?;
                ended.push(files);
            } else {
                pending.tasks += 1;
                pending.done += read(&files.progress).unwrap_or(0);
            }
        }
        if !ended.is_empty() {
            store.conclude_merge()?;
        }
        ended.iter().try_for_each(|files| {
            remove_tree(&files.share).and_then(|()| remove_tree(&files.store))
        })?;
        if pending.tasks == 0 {
            self.remove()?;
        }
        Ok(Some(pending).filter(|pending| pending.tasks > 0))
    }

    pub fn remove(&self) -> Result<()> {
        remove_tree(&self.dir.join(HEADER))?;
        // On NFS, a log that is still open holds the folder. The next submission clears it.
        let _ = remove_tree(&self.dir);
        Ok(())
    }
}

fn merge(store: &Store, task: usize, files: &TaskFiles, made: SystemTime) -> Result<()> {
    if !files.complete.exists() {
        let log = String::from_utf8_lossy(&fs::read(&files.log).unwrap_or_default()).into_owned();
        let mut last_lines: Vec<_> = log.lines().rev().take(4).collect();
        last_lines.reverse();
        warn(format!("task {task} ended early\n{}", last_lines.join("\n")).trim_end());
    }
    let theirs = Store::peek(&files.store)?;
    theirs.verify()?;
    store.absorb(&theirs, Some(&|path| seen_files::as_loaded(Path::new(path), made))).map(drop)
}

/// A reader on any host finds the old content or the new, never a part.
pub fn replace(path: &Path, content: &impl Serialize) -> Result<()> {
    let partial = path.with_added_extension("partial");
    fs::write(&partial, serde_json::to_vec(content)?)?;
    Ok(fs::rename(partial, path)?)
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || Ok::<_, anyhow::Error>(serde_json::from_slice(&fs::read(path)?)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

impl std::fmt::Display for Pending {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { tasks, done, planned, selector } = self;
        write!(
            f,
            "{tasks} Slurm tasks are queued or running, with {done} of {planned} attempts made (to cancel them: scancel {selector})"
        )
    }
}
