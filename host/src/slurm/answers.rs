//! Reads what Slurm's commands print.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

/// From `sbatch --parsable`: the job's ID, and perhaps its cluster. A site's own notices may precede it.
pub fn job(answer: &str) -> (String, Option<String>) {
    let line = answer.lines().rfind(|line| line.starts_with(|c: char| c.is_ascii_digit()));
    let mut parts = line.unwrap_or_default().trim().split(';').map(str::to_owned);
    (parts.next().unwrap_or_default(), parts.next())
}

/// From `squeue --array --format=%K`, which under `--clusters` may have headings.
pub fn tasks(listing: &str) -> Result<BTreeSet<usize>> {
    listing
        .lines()
        .filter(|line| !line.starts_with("CLUSTER: "))
        .flat_map(str::split_whitespace)
        .map(|task| task.parse().with_context(|| format!("`squeue` lists the task {task:?}")))
        .collect()
}

/// From `scontrol show config`: the most tasks in one array.
pub fn most_tasks(configuration: &str) -> Option<usize> {
    let scheduler = setting(configuration, "SchedulerParameters").unwrap_or_default();
    let counts = scheduler.split(',').filter_map(|it| it.strip_prefix("max_array_tasks="));
    counts.chain(setting(configuration, "MaxArraySize")).filter_map(|it| it.parse().ok()).min()
}

pub fn cluster_name(configuration: &str) -> Option<String> {
    setting(configuration, "ClusterName").map(str::to_owned)
}

fn setting<'a>(configuration: &'a str, name: &str) -> Option<&'a str> {
    let mut settings = configuration.lines().filter_map(|line| line.split_once('='));
    settings.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
}
