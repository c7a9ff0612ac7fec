//! What is done with 100,000 attempts, beside the time that it took to make them.

use std::cell::RefCell;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::comparison::{Comparison, Side};
use crate::host::{Host, time_of};
use crate::worker;

const ATTEMPTS: u32 = 100_000;
const SHARDS: u32 = 100;

thread_local! {
    /// A subject has to make the attempts first, so its baseline is that very run.
    static MAKING: RefCell<Option<Duration>> = const { RefCell::new(None) };
}

const fn beside_the_run(
    name: &'static str,
    target: f64,
    label: &'static str,
    run: fn(&Host) -> Result<Duration>,
) -> Comparison {
    let baseline =
        Side { label: "running them", run: |_| MAKING.take().context("the subject comes first") };
    Comparison { most_runs: 1, ..Comparison::new(name, target, Side { label, run }, baseline) }
}

pub const ALL: &[Comparison] = &[
    beside_the_run("export", 0.1, "the slowest format, or the report", slowest_output),
    beside_the_run("merge", 0.2, "100 shards", merge),
];

fn slowest_output(host: &Host) -> Result<Duration> {
    let (bench, making) = super::growth::measured(host, ATTEMPTS)?;
    MAKING.set(Some(making));
    let exports = ["a.jsonl", "a.csv", "a.parquet", "a.md", "a.tex"].map(|file| ("export", file));
    exports.into_iter().chain([("report", "a.html")]).try_fold(
        Duration::ZERO,
        |slowest, (command, file)| {
            let time = time_of(&mut bench.command(&[command, "--to", file]))?;
            eprintln!("  {file}: {time:.1?}");
            Ok(slowest.max(time))
        },
    )
}

fn merge(host: &Host) -> Result<Duration> {
    let bench = host.bench(&worker::manifest(ATTEMPTS)?)?;
    let shards = Vec::from_iter((1..=SHARDS).map(|shard| shard.to_string()));
    let run = |shard: &String| {
        time_of(&mut bench.command(&[
            "run",
            "--shard",
            &format!("{shard}/{SHARDS}"),
            "--output-dir",
            shard,
        ]))
    };
    MAKING.set(Some(shards.iter().map(run).sum::<Result<_>>()?));
    let time = time_of(bench.command(&["merge"]).args(shards))?;
    bench.require(ATTEMPTS).map(|()| time)
}
