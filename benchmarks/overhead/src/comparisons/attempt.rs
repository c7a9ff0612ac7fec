//! What the host costs for each attempt, when the workers do nothing.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Deserializer, Value};

use crate::comparison::{Comparison, Side, median};
use crate::host::{Host, stdout_of};
use crate::{floor, worker};

const ATTEMPTS: u32 = 10_000;

const NATIVE: Side = Side {
    label: "native workers",
    run: |host| Ok(host.time(&worker::manifest(ATTEMPTS)?, ATTEMPTS)? / ATTEMPTS),
};

pub const COST: Comparison = Comparison::new(
    "attempt",
    1.5,
    NATIVE,
    Side { label: "protocol floor", run: |_| Ok(floor::time(ATTEMPTS)?.whole / ATTEMPTS) },
);

/// The kernel sometimes keeps the floor's processes on one core by itself, so this is its best case.
#[cfg(target_os = "linux")]
pub const PINNED: Comparison = Comparison::new(
    "attempt-beside-pinned",
    f64::INFINITY,
    NATIVE,
    Side {
        label: "protocol floor on one core",
        run: |_| Ok(floor::pinned(ATTEMPTS)?.whole / ATTEMPTS),
    },
);

pub const CLOCK: Comparison = Comparison::new(
    "clock",
    1.2,
    Side { label: "time_ns", run: recorded_time },
    Side { label: "floor's execute", run: |_| Ok(median(floor::time(ATTEMPTS)?.executes)) },
);

pub const PROGRAM: Comparison = Comparison {
    needs: Some("hyperfine"),
    ..Comparison::new(
        "program",
        2.0,
        Side { label: "program `true`", run: program },
        Side { label: "hyperfine", run: hyperfine },
    )
};

pub const MILLION: Comparison = Comparison {
    most_runs: 1,
    ..Comparison::new(
        "million",
        1.2,
        Side { label: "1,000,000 attempts", run: million },
        Side { label: "10,000 attempts", ..NATIVE },
    )
};

fn recorded_time(host: &Host) -> Result<Duration> {
    let bench = host.bench(&worker::manifest(ATTEMPTS)?)?;
    bench.time(&[], ATTEMPTS)?;
    let rows = stdout_of(&mut bench.command(&["export"]))?;
    let times = Deserializer::from_slice(&rows)
        .into_iter::<Value>()
        .map(|row| row?["time_ns"].as_u64().map(Duration::from_nanos).context("a row has no time"));
    Ok(median(times.collect::<Result<_>>()?))
}

const LAUNCHES: u32 = 3000;

fn program(host: &Host) -> Result<Duration> {
    let bench = host.bench(&worker::manifest(LAUNCHES)?)?;
    Ok(bench.time(
        &[
            "--set=implementations.subject={program=['true']}",
            "--set=problems.nothing.result_schema={}",
        ],
        LAUNCHES,
    )? / LAUNCHES)
}

/// Its whole command too, as it does more than it counts.
fn hyperfine(_: &Host) -> Result<Duration> {
    Ok(crate::host::time_of(Command::new("hyperfine").args([
        "--shell=none",
        "--style=none",
        "--runs",
        &LAUNCHES.to_string(),
        "true",
    ]))? / LAUNCHES)
}

fn million(host: &Host) -> Result<Duration> {
    const ATTEMPTS: u32 = 1_000_000;
    let bench = host.bench(&worker::manifest(ATTEMPTS)?)?;
    // On Linux, a child's peak starts from its parent's, which this restarts.
    let _ = std::fs::write("/proc/self/clear_refs", "5");
    let start = Instant::now();
    let used = wait4::Wait4::wait4(
        &mut bench.command(&["host", "run"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?,
    )?;
    let elapsed = start.elapsed();
    ensure!(used.status.success(), "the host ended with {}", used.status);
    bench.require(ATTEMPTS)?;
    let stored: u64 = bench
        .folder
        .path()
        .join(".metewand")
        .read_dir()?
        .map(|file| Ok(file?.metadata()?.len()))
        .sum::<Result<u64>>()?;
    println!(
        "A million attempts: the host's peak was {} MiB, and each took {} bytes of store.",
        used.rusage.maxrss >> 20,
        stored / u64::from(ATTEMPTS)
    );
    Ok(elapsed / ATTEMPTS)
}
