//! Python functions that sum three numbers, beside the same work in benchopt's own process.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::comparison::{Comparison, Side};
use crate::host::{Bench, Host, stdout_of, time_of};

const fn comparison(
    name: &'static str,
    times_faster: f64,
    ours: fn(&Host) -> Result<Duration>,
    theirs: fn(&Host) -> Result<Duration>,
) -> Comparison {
    Comparison {
        needs: Some("benchopt"),
        most_runs: 5,
        ..Comparison::new(
            name,
            1.0 / times_faster,
            Side { label: "Python functions", run: ours },
            Side { label: "benchopt", run: theirs },
        )
    }
}

pub const MANY: Comparison = comparison(
    "5000-attempts",
    10.0,
    |host| ours(host, 1, 5000)?.time(&[], 5000),
    |_| Theirs::new(1, 5000)?.time(),
);
pub const GRID: Comparison = comparison(
    "grid-of-1000",
    20.0,
    |host| ours(host, 1000, 1)?.time(&[], 1000),
    |_| Theirs::new(1000, 1)?.time(),
);
pub const ONE: Comparison = comparison(
    "one-attempt",
    5.0,
    |host| ours(host, 1, 1)?.time(&[], 1),
    |_| Theirs::new(1, 1)?.time(),
);
pub const RERUN: Comparison = comparison(
    "rerun-of-1000",
    10.0,
    |host| {
        ours(host, 1, 1000)
            .and_then(|bench| bench.time(&[], 1000).and_then(|_| bench.time(&["--reuse"], 1000)))
    },
    |_| Theirs::new(1, 1000).and_then(|bench| bench.time().and_then(|_| bench.time())),
);

fn ours(host: &Host, variants: u32, repetitions: u32) -> Result<Bench<'_>> {
    let variants: Vec<_> = (0..variants).collect();
    let bench = host.bench(&format!(
        "name = 'sum'
        datasets.three.function = 'bench.py:make_data'
        problems.sum = {{ evaluator.function = 'bench.py:evaluate', metric = 'error' }}
        implementations.plain = {{ function = 'bench.py:solve', grid.variant = {variants:?} }}
        run.repetitions = {repetitions}"
    ))?;
    fs::write(bench.folder.path().join("bench.py"), include_str!("../../functions/bench.py"))?;
    Ok(bench)
}

struct Theirs {
    folder: TempDir,
    variants: u32,
    repetitions: u32,
}

impl Theirs {
    fn new(variants: u32, repetitions: u32) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        stdout_of(
            Command::new("cp")
                .arg("-R")
                .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("benchopt"))
                .arg(folder.path()),
        )?;
        Ok(Self { folder, variants, repetitions })
    }

    fn time(&self) -> Result<Duration> {
        let dir = self.folder.path().join("benchopt");
        let mut run = Command::new("benchopt");
        run.args([
            "run",
            ".",
            "--no-plot",
            "--output",
            "rows",
            "--n-repetitions",
            &self.repetitions.to_string(),
        ]);
        let time = time_of(run.env("VARIANTS", self.variants.to_string()).current_dir(&dir))?;
        ensure!(dir.join("outputs/rows.parquet").exists(), "benchopt wrote no results");
        Ok(time)
    }
}
