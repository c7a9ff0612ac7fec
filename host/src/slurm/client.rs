//! Slurm's own commands.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use nix::unistd::getuid;
use serde::{Deserialize, Serialize};

use super::submission::Submission;
use super::{Request, answers, options};

/// Slurm's own default.
const MAX_ARRAY_SIZE: usize = 1001;

/// Whose queue holds a job. Any other queue would show the job as ended.
#[derive(Clone, Deserialize, Serialize)]
pub struct Queue {
    user: u32,
    /// The submitter's own cluster.
    origin: Option<String>,
    /// The clusters that may have the job in its place, separated by commas.
    pub clusters: Option<String>,
}

impl Queue {
    /// The queue that `request` goes to, and the most tasks that it takes in one array.
    pub fn of(request: &Request) -> Result<(Self, usize)> {
        let own = configuration(None)?;
        let named = request.clusters().into_iter().flat_map(|names| names.split(','));
        let others = named.filter_map(|name| answers::most_tasks(&configuration(Some(name)).ok()?));
        let most_tasks = others.min().or(answers::most_tasks(&own)).unwrap_or(MAX_ARRAY_SIZE);
        let queue = Self {
            user: getuid().as_raw(),
            origin: answers::cluster_name(&own),
            clusters: request.clusters().map(str::to_owned),
        };
        Ok((queue, most_tasks.max(1)))
    }

    /// The caller's own queue.
    pub fn at_hand() -> Self {
        Self { user: getuid().as_raw(), origin: None, clusters: None }
    }

    /// The tasks that wait or run. They are found by name: that is known before the submission, so
    /// a submitter that dies right after it loses nothing, and unlike an ID it is never used again.
    pub fn tasks(&self, job_name: &str) -> Result<BTreeSet<usize>> {
        // Under `PrivateData=jobs`, another user's jobs are left out without a word.
        ensure!(
            self.user == getuid().as_raw(),
            "they belong to the user with the ID {}",
            self.user
        );
        // Clusters often share their file system. `--clusters` needs slurmdbd, which not all have.
        let is_elsewhere = self.clusters.is_none()
            && self.origin.is_some()
            && self.origin != answers::cluster_name(&configuration(None)?);
        let clusters = if is_elsewhere { &self.origin } else { &self.clusters };
        let mut squeue = without(Command::new("squeue"), is_query_default);
        squeue.args(["--noheader", "--all", "--array", "--format=%K"]);
        squeue.args([format!("--user={}", self.user), format!("--name={job_name}")]);
        squeue.args(clusters.iter().map(|names| format!("--clusters={names}")));
        answers::tasks(&output_of(&mut squeue)?)
    }
}

/// Has Slurm judge the request before anything is made or recorded for it.
pub fn try_out(request: &Request) -> Result<()> {
    output_of(sbatch().args(["--test-only", "--wrap=true"]).args(&request.arguments)).map(drop)
}

/// Gives the job's ID, and its cluster if Slurm chose one.
pub fn submit(request: &Request, submission: &Submission) -> Result<(String, Option<String>)> {
    let mut sbatch = sbatch();
    // Slurm expands `%` in the whole path of the log.
    let folder = submission.dir.to_string_lossy().replace('%', "%%");
    sbatch.current_dir(&submission.dir).args(["--parsable", "--open-mode=append"]).args([
        format!("--output={folder}/%a.log"),
        format!("--job-name={}", submission.job_name()),
        format!("--array=0-{}", submission.tasks() - 1),
        format!("--wrap={}", submission.task_command()),
    ]);
    Ok(answers::job(&output_of(sbatch.args(&request.arguments))?))
}

fn sbatch() -> Command {
    // The last lines of a task's log must include its errors.
    let is_ours = |name: String| options::is_reserved(&name) || name == "error";
    without(Command::new("sbatch"), |variable| options::of_variable(variable).is_some_and(is_ours))
}

fn configuration(cluster: Option<&str>) -> Result<String> {
    let mut scontrol = without(Command::new("scontrol"), is_query_default);
    output_of(scontrol.args(cluster.map(|it| format!("--clusters={it}"))).args(["show", "config"]))
}

/// The caller's own defaults could hide a task, which would then be taken for ended.
fn is_query_default(variable: &str) -> bool {
    variable.starts_with("SQUEUE_") || variable == "SLURM_CLUSTERS"
}

fn without(mut command: Command, is_unwanted: impl Fn(&str) -> bool) -> Command {
    for (name, _) in std::env::vars_os().filter(|(name, _)| is_unwanted(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    command
}

fn output_of(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command
        .stdin(Stdio::null())
        .output()
        .with_context(|| format!("cannot run `{name}`, which `--slurm` needs"))?;
    ensure!(
        output.status.success(),
        "`{name}` says:\n{}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
