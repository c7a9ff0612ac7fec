//! What the size of a dataset costs: once to publish it, and nothing for each attempt.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use metewand_protocol::Digest;

use crate::comparison::{Comparison, Side};
use crate::host::{Bench, Host};
use crate::worker;

const GIGABYTE: usize = 1_000_000_000;
const ATTEMPTS: u32 = 30_000;

pub const ATTEMPT: Comparison = Comparison {
    most_runs: 3,
    ..Comparison::new(
        "large-dataset",
        1.2,
        Side { label: "1 GB", run: |host| attempt(host, GIGABYTE) },
        Side { label: "1 kB", run: |host| attempt(host, 1000) },
    )
};

pub const PUBLISHING: Comparison = Comparison {
    most_runs: 5,
    ..Comparison::new(
        "publishing",
        1.5,
        Side { label: "1 GB, one attempt", run: publish },
        Side { label: "hash, then copy", run: hash_and_copy },
    )
};

fn bench(host: &Host, bytes: usize) -> Result<Bench<'_>> {
    let materializer =
        format!("[datasets.tiny]\ncommand = {}", serde_json::json!([worker::program()?, "worker"]));
    let bench = host.bench(
        &worker::manifest(1)?.replace(&materializer, "[datasets.fixed]\nfiles = ['data.bin']"),
    )?;
    write(&bench.folder.path().join("data.bin"), bytes)?;
    Ok(bench)
}

fn write(path: &Path, bytes: usize) -> Result<()> {
    let (mut file, block) = (
        File::create(path)?,
        Vec::from_iter((0..1000).map(|byte| byte as u8)).repeat(bytes.min(1_000_000) / 1000),
    );
    (0..bytes / block.len()).try_for_each(|_| file.write_all(&block))?;
    Ok(file.sync_all()?)
}

/// The difference between two runs that each find the dataset published and copy it out once.
fn attempt(host: &Host, bytes: usize) -> Result<Duration> {
    let bench = bench(host, bytes)?;
    let up_to = |attempts: u32| {
        bench.time(&["--reuse", &format!("--set=run.repetitions={attempts}")], attempts)
    };
    let (_, _, one, many) = (up_to(1)?, up_to(2)?, up_to(3)?, up_to(ATTEMPTS + 4)?);
    Ok(many.saturating_sub(one) / ATTEMPTS)
}

fn publish(host: &Host) -> Result<Duration> {
    let bench = bench(host, GIGABYTE)?;
    wake_memory();
    bench.time(&[], 1)
}

/// A virtual machine may hand idle memory back to its host, and then take ten times as long to
/// fill it. Without this, that cost falls on whichever side needs more than the other just freed.
fn wake_memory() {
    std::hint::black_box(vec![1_u8; 3 * GIGABYTE]);
}

fn hash_and_copy(_: &Host) -> Result<Duration> {
    let folder = tempfile::tempdir()?;
    let original = folder.path().join("data.bin");
    write(&original, GIGABYTE)?;
    wake_memory();
    let start = Instant::now();
    Digest::of_reader(File::open(&original)?)?;
    fs::copy(&original, folder.path().join("copy.bin"))?;
    Ok(start.elapsed())
}
