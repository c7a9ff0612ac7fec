//! Whole commands at ten times a usual size, beside that size. Nothing may grow faster than its
//! work, so no ratio should be much above ten.

use std::fs;
use std::time::Duration;

use anyhow::Result;

use crate::comparison::{Comparison, Side};
use crate::host::{Bench, Host, stdout_of, time_of};
use crate::worker;

macro_rules! growth {
    ($name:literal, $usual:literal, $tenfold:literal, $needs:expr, $time:expr) => {
        Comparison {
            needs: $needs,
            most_runs: 1,
            ..Comparison::new(
                $name,
                12.0,
                Side { label: stringify!($tenfold), run: |host| $time(host, $tenfold) },
                Side { label: stringify!($usual), run: |host| $time(host, $usual) },
            )
        }
    };
}

pub const ALL: &[Comparison] = &[
    growth!("r-attempts", 300, 3_000, Some("Rscript"), r),
    growth!("curves", 30, 300, None, curves),
    growth!("sandboxed-attempts", 1_000, 10_000, Some("bwrap"), sandboxed),
    growth!("dataset-files", 1_000, 10_000, None, |host, count| files(
        host,
        count,
        "--set=datasets.tiny={files=['many']}"
    )),
    growth!("source-files", 1_000, 10_000, None, |host, count| files(
        host,
        count,
        "--set=implementations.subject.sources=['many']"
    )),
    growth!("result-megabytes", 10, 100, None, result),
    growth!("datasets", 100, 1_000, None, datasets),
    growth!("plan", 10_000, 100_000, None, |host, count| command(
        host,
        count,
        &["plan", "--reuse"]
    )),
    growth!("status", 10_000, 100_000, None, |host, count| command(host, count, &["status"])),
    growth!("explain", 10_000, 100_000, None, explain),
];

fn functions<'h>(host: &'h Host, implementation: &str, attempts: u32) -> Result<Bench<'h>> {
    let bench = host.bench(&format!(
        "name = 'sized'
        datasets.d.function = 'sized.py:make'
        problems.p.evaluator.function = 'sized.py:evaluate'
        implementations.i = {{ {implementation} }}
        run = {{ repetitions = {attempts}, max_steps = 1000 }}"
    ))?;
    fs::write(bench.folder.path().join("sized.py"), include_str!("../../functions/sized.py"))?;
    fs::write(bench.folder.path().join("sized.R"), "solve <- function(given) list(step = given)")?;
    Ok(bench)
}

fn r(host: &Host, attempts: u32) -> Result<Duration> {
    functions(host, "function = 'sized.R:solve'", attempts)?.time(&[], attempts)
}

fn curves(host: &Host, attempts: u32) -> Result<Duration> {
    functions(host, "function = 'sized.py:endless'", attempts)?.time(&[], attempts)
}

fn result(host: &Host, megabytes: u32) -> Result<Duration> {
    functions(
        host,
        &format!("function = 'sized.py:large', parameters.size = {megabytes}_000_000"),
        5,
    )?
    .time(&[], 5)
}

fn sandboxed(host: &Host, attempts: u32) -> Result<Duration> {
    host.bench(&worker::manifest(attempts)?)?.time(&["--set=plugins.launcher=sandbox"], attempts)
}

fn files(host: &Host, count: u32, option: &str) -> Result<Duration> {
    let bench = host.bench(&worker::manifest(100)?)?;
    for file in 0..count {
        let folder = bench.folder.path().join(format!("many/{}", file / 100));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("{file}.txt")), file.to_string())?;
    }
    bench.time(&[option], 100)
}

fn datasets(host: &Host, count: u32) -> Result<Duration> {
    host.bench(&worker::manifest(1)?)?
        .time(&[&format!("--set=datasets.tiny.grid.n={:?}", Vec::from_iter(0..count))], count)
}

pub fn measured(host: &Host, attempts: u32) -> Result<(Bench<'_>, Duration)> {
    let bench = host.bench(&worker::manifest(attempts)?)?;
    let time = bench.time(&[], attempts)?;
    Ok((bench, time))
}

fn command(host: &Host, attempts: u32, arguments: &[&str]) -> Result<Duration> {
    time_of(&mut measured(host, attempts)?.0.command(arguments))
}

fn explain(host: &Host, attempts: u32) -> Result<Duration> {
    let (bench, _) = measured(host, attempts)?;
    let rows = stdout_of(&mut bench.command(&["export"]))?;
    let first: serde_json::Value =
        serde_json::from_slice(rows.split(|byte| *byte == b'\n').next().unwrap_or_default())?;
    time_of(&mut bench.command(&["explain", first["attempt_id"].as_str().unwrap_or_default()]))
}
