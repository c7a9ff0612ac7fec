//! Slurm's own commands.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::answers;
use super::submission::Submission;
use crate::manifest::Benchmark;

/// For the host, the evaluator and the idle workers, beside the implementations' own limit.
const HEADROOM_MIB: u64 = 1024;
/// Slurm's own default.
const MAX_ARRAY_SIZE: usize = 1001;

/// The options of `sbatch` that follow from the manifest.
pub struct Request(Vec<String>);

impl Request {
    pub fn new(benchmark: &Benchmark) -> Result<Self> {
        let (slurm, jobs) = (&benchmark.slurm, benchmark.jobs);
        if let Some(implementation) = benchmark
            .implementations
            .iter()
            .find(|implementation| implementation.settings.takes_all_cores)
        {
            let mistake = implementation
                .worker
                .key
                .mistake("with `threads = \"all\"`, a task cannot say how many cores it needs")
                .in_name();
            return Err(benchmark
                .document
                .refuse(&mistake.hint("give `threads` as a number"))
                .into());
        }
        let memory: Option<Vec<_>> = benchmark
            .implementations
            .iter()
            .map(|implementation| implementation.settings.memory)
            .collect();
        let memory = memory
            .and_then(|limits| limits.into_iter().max())
            .map(|most| format!("{}M", (most.div_ceil(1 << 20) + HEADROOM_MIB) * jobs as u64));
        let cores = Some((jobs * benchmark.most_threads()).to_string());
        let options = [
            ("partition", &slurm.partition),
            ("account", &slurm.account),
            ("time", &slurm.time),
            ("cpus-per-task", &cores),
            ("mem", &memory),
        ];
        let given = options
            .into_iter()
            .filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?)));
        Ok(Self(
            ["--nodes=1".to_owned(), "--ntasks=1".to_owned()]
                .into_iter()
                .chain(given)
                .chain(slurm.sbatch.iter().cloned())
                .collect(),
        ))
    }

    /// Has Slurm judge the request before anything is made or recorded for it.
    pub fn try_out(&self) -> Result<()> {
        output_of(Command::new("sbatch").args(&self.0).args(["--test-only", "--wrap=true"]))
            .map(drop)
    }

    /// Gives the job's ID.
    pub fn submit(&self, submission: &Submission) -> Result<String> {
        let mut sbatch = Command::new("sbatch");
        sbatch
            .args(&self.0)
            .args(["--parsable", "--open-mode=append", "--output=%a.log"])
            .current_dir(&submission.dir);
        sbatch
            .arg(format!("--job-name={}", submission.job_name()))
            .arg(format!("--array=0-{}", submission.tasks() - 1));
        let id = output_of(sbatch.arg(format!("--wrap={}", submission.task_command())))?;
        Ok(answers::job_id(&id).to_owned())
    }
}

/// The tasks that wait or run. They are found by name, which is known before the submission, so
/// a submitter that dies right after it loses nothing.
pub fn queued(job_name: &str) -> Result<BTreeSet<usize>> {
    let mut squeue = Command::new("squeue");
    // The caller's own defaults could hide a task, which would then be taken for ended.
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("SQUEUE_"))
    {
        squeue.env_remove(name);
    }
    let listing = output_of(squeue.args([
        "--noheader",
        "--all",
        "--array",
        "--format=%K",
        &format!("--user={}", nix::unistd::getuid()),
        &format!("--name={job_name}"),
    ]))?;
    answers::tasks(&listing)
}

pub fn max_array_size() -> Result<usize> {
    let configuration = output_of(Command::new("scontrol").args(["show", "config"]))?;
    Ok(answers::max_array_size(&configuration).unwrap_or(MAX_ARRAY_SIZE).max(1))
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
