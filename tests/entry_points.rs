//! Functions run as people write them: asynchronous, decorated, or in a file that is also a script.

use serde_json::json;

use crate::builder::{Bench, Plugins, assert_mentions, column, number, text};

fn roles(file: &str) -> String {
    format!(
        "datasets.d.function = '{file}:make'
        problems.p.evaluator.function = '{file}:judge'
        implementations.s.function = '{file}:solve'
        "
    )
}

#[test]
fn a_module_that_parses_its_command_line_finds_no_arguments() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "bench.py",
        "
import argparse, sys
parser = argparse.ArgumentParser()
parser.add_argument('size', nargs='?', default=3)
options = parser.parse_args()
def make(): return {'x': options.size}
def solve(x): return {'y': x + options.size}
def judge(y): return {'y': y, 'argv': sys.argv}",
    );
    let run = bench.run(&roles("bench.py"), 0);
    assert_eq!(run.rows[0]["metrics"], json!({"y": 6, "argv": ["bench.py"]}));
}

#[test]
#[ignore = "needs R"]
fn an_r_file_that_parses_its_command_line_finds_no_arguments() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "bench.R",
        "count <- length(base::commandArgs(trailingOnly = TRUE))
        make <- function() list(x = count)
        solve <- function(x) list(y = x + count)
        judge <- function(y) list(y = y + count, last = tail(commandArgs(), 1))",
    );
    let run = bench.run(&roles("bench.R"), 0);
    assert_eq!(run.rows[0]["metrics"], json!({"y": 0, "last": "--file=bench.R"}));
}

const ASYNCHRONOUS: &str = "
import asyncio, functools, time
async def make():
    await asyncio.sleep(0)
    return {'x': 1}
async def derive(x): return {'two': x + 1}
async def connect(): return {'loop': asyncio.get_running_loop()}
async def judge(y): return {'y': y}
async def solve(two, loop):
    assert loop is asyncio.get_running_loop()
    await asyncio.sleep(0.02)
    return {'y': two}
async def short(two): return {'y': two}
def forwarding(two): return short(two)
@functools.wraps(short)
def blocking(two): return asyncio.run(short(two))
async def leaving(two):
    async def work():
        time.sleep(0.02)
        result['y'] = two
    result = {'y': 0}
    asyncio.create_task(work())
    return result
async def steps():
    for y in (3, 2, 1):
        await asyncio.sleep(0.01)
        yield {'y': y}
async def failing():
    await asyncio.sleep(0)
    raise ValueError('no luck')
";

#[test]
fn an_async_function_is_awaited_in_every_role_and_on_the_clock() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("bench.py", ASYNCHRONOUS);
    let others = ["short", "forwarding", "blocking", "leaving", "steps", "failing"]
        .map(|name| format!("implementations.{name}.function = 'bench.py:{name}'\n"));
    let manifest = format!(
        "{}{}implementations.s.setup = 'bench.py:connect'
        problems.p.derive.function = 'bench.py:derive'
        problems.p.metric = 'y'",
        roles("bench.py"),
        others.concat()
    );
    let run = bench.run(&manifest, 1);
    for name in ["s", "short", "forwarding", "blocking"] {
        assert_eq!(column(&run.of(name), "/metrics/y"), [2], "{name}");
    }
    assert_eq!(column(&run.of("leaving"), "/metrics/y"), [0]);
    assert_eq!(column(&run.of("steps"), "/metrics/y"), [3, 2, 1]);
    // A sleep takes no less than it was asked to, however busy the machine is.
    assert!(number(&run.of("s")[0]["time_ns"]) >= 20_000_000);
    assert!(number(&run.of("steps")[2]["time_ns"]) >= 30_000_000);
    assert_mentions(text(&run.of("failing")[0]["reason"]), &["no luck (bench.py:"]);
}

#[test]
fn each_call_in_a_batch_of_an_async_function_is_awaited() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "bench.py",
        "
calls = {'made': 0, 'awaited': 0}
def make(): return {}
async def count():
    calls['awaited'] += 1
    return calls
def solve():
    calls['made'] += 1
    return count()
def judge(made, awaited): return {'dropped': made - awaited}",
    );
    let run = bench.run(&format!("{}run.repetitions = 8", roles("bench.py")), 0);
    assert_eq!(column(&run.rows, "/metrics/dropped"), [0; 8]);
}

#[test]
#[ignore = "needs python3.14"]
fn annotations_are_never_evaluated() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "bench.py",
        "
import functools, sys, typing
if typing.TYPE_CHECKING:
    from absent import Count
def make(): return {'x': 1}
@functools.cache
def solve(x: Count) -> dict[str, Count]: return {'y': x}
def judge(y: Count): return {'y': y, 'minor': sys.version_info.minor}",
    );
    let environment = "environments.new.python = 'python3.14'
        datasets.d.environment = 'new'
        implementations.s.environment = 'new'
        problems.p.evaluator.environment = 'new'";
    let run = bench.run(&(roles("bench.py") + environment), 0);
    assert_eq!(run.rows[0]["metrics"], json!({"y": 1, "minor": 14}));
}
