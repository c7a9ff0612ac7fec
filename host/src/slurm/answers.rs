//! Reads what Slurm's commands print.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

/// From `sbatch --parsable`, which may add the cluster's name.
pub fn job_id(answer: &str) -> &str {
    answer.trim().split(';').next().unwrap_or_default()
}

/// From `squeue --array --format=%K`.
pub fn tasks(listing: &str) -> Result<BTreeSet<usize>> {
    listing
        .split_whitespace()
        .map(|task| task.parse().with_context(|| format!("`squeue` lists the task {task:?}")))
        .collect()
}

/// From `scontrol show config`.
pub fn max_array_size(configuration: &str) -> Option<usize> {
    configuration
        .lines()
        .find_map(|line| line.strip_prefix("MaxArraySize")?.split_once('=')?.1.trim().parse().ok())
}
