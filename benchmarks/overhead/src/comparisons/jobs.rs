//! Two jobs on work that needs only a core, beside two bare processes that share the same work.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::comparison::{Comparison, Side};
use crate::host::Host;
use crate::worker;

const ATTEMPTS: u32 = 40;

pub const COMPARISON: Comparison = Comparison {
    most_runs: 5,
    ..Comparison::new(
        "jobs",
        1.0 / 0.9,
        Side { label: "jobs = 2", run: jobs },
        Side { label: "two processes", run: bare },
    )
};

/// About a tenth of a second of arithmetic, so many times.
pub fn spin(times: u32) {
    let steps = 100_000_000 * u64::from(times);
    std::hint::black_box(
        (0..steps)
            .fold(1_u64, |state, step| (state ^ step).wrapping_mul(6_364_136_223_846_793_005)),
    );
}

fn jobs(host: &Host) -> Result<Duration> {
    let program = format!(
        "--set=implementations.subject={{program={}}}",
        serde_json::json!([worker::program()?, "spin", "1"])
    );
    host.bench(&worker::manifest(ATTEMPTS)?)?
        .time(&[&program, "--set=problems.nothing.result_schema={}", "--set=run.jobs=2"], ATTEMPTS)
}

fn bare(_: &Host) -> Result<Duration> {
    let (program, start) = (worker::program()?, Instant::now());
    for process in
        [(); 2].map(|()| Command::new(&program).args(["spin", &(ATTEMPTS / 2).to_string()]).spawn())
    {
        ensure!(process?.wait()?.success(), "a bare process failed");
    }
    Ok(start.elapsed())
}
