//! Conclusions that would be false. Where a clock takes part, the times lie far apart.

use std::fs;

use serde_json::{Value, json};

use crate::builder::{Bench, Plugins, Running, assert_has, assert_mentions, column, number, text};

const SOURCE: &str = "
import functools, hashlib, pathlib, random, threading, time
def make(variant=0): return {'n': 5, 'variant': variant}
def judge(cost=0): return {'cost': cost}
def nap(seconds, cost=0):
    time.sleep(seconds)
    return {'cost': cost}
@functools.cache
def lookup(n): return nap(0.25)
def memoised(n, tag=0): return lookup(n)
compiled = []
def compiling():
    if not compiled:
        compiled.append(b'x' * 80_000_000)
        time.sleep(0.25)
    return nap(0.002)
calls = []
def tiring(later):
    calls.append(1)
    return nap(0.05) if len(calls) == 1 else {'cost': float(later)}
def late():
    for step in range(300): yield {'cost': 1.0 if step < 100 else 1e-6}
def flat():
    while True: yield {'cost': 1.0}
def mostly_cached(n):
    brief_lookup(n)
    return nap(0.0001)
@functools.cache
def brief_lookup(n): return nap(0.0008)
def crowd(seconds):
    data = bytes(30_000_000)
    pool = [threading.Thread(target=hashlib.sha256, args=[data]) for _ in range(8)]
    for each in pool: each.start()
    for each in pool: each.join()
    return nap(seconds)
def fails_once():
    marker = pathlib.Path.home() / 'processes'
    if not calls:
        calls.append(1)
        marker.write_text(marker.read_text() + '.')
    assert marker.read_text() != '.' * 6
    return nap(len(marker.read_text()) / 1000)
def by_seed(seed_index): return nap(random.random() / 100, cost=seed_index)
def spin():
    while time.thread_time() < 0.15: pass
def threaded():
    worker = threading.Thread(target=spin)
    worker.start()
    worker.join()
    return {}
if __name__ == '__main__': spin()
";

fn bench(rest: &str) -> Bench {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("bench.py", SOURCE);
    write(&bench, rest);
    bench
}

fn write(bench: &Bench, rest: &str) {
    let dataset =
        if rest.contains("datasets.") { "" } else { "datasets.d.function = 'bench.py:make'" };
    let problem = "problems.p = { evaluator.function = 'bench.py:judge', metric = 'cost' }";
    bench.write_verbatim(&format!("name = 'verdicts'\n{problem}\n{dataset}\n{rest}"));
}

fn napper(name: &str, seconds: f64) -> String {
    format!(
        "implementations.{name} = {{ function = 'bench.py:nap', parameters.seconds = {seconds} }}\n"
    )
}

fn summary(bench: &Bench, options: &[&str]) -> Vec<Value> {
    bench.json(&[&["run"], options].concat())["summary"].as_array().unwrap().clone()
}

fn conclusion(bench: &Bench, options: &[&str]) -> Value {
    summary(bench, options)[0]["conclusion"].take()
}

#[test]
fn a_memoised_solver_wins_only_if_the_user_chooses_later_calls() {
    let rivals = napper("honest", 0.02) + "implementations.cached.function = 'bench.py:memoised'";
    let bench = bench(&format!("{rivals}\nrun.repetitions = 4"));
    let table = bench.start(&["run"]).wait(0).stdout;
    assert_mentions(&table, &["first call", "No winner: cached is fastest on later calls"]);
    assert_eq!(conclusion(&bench, &["--set=run.warmup=1"])["winner"], "cached");
    let cold = conclusion(&bench, &["--set=run.reuse_workers=false"]);
    assert_eq!(cold["winner"], "honest[seconds=0.02]");
}

#[test]
fn no_configuration_makes_its_first_call_on_anothers_cache() {
    let bench = bench(
        "datasets.d = { function = 'bench.py:make', grid.variant = [1, 2] }
        implementations.cached = { function = 'bench.py:memoised', grid.tag = [1, 2] }
        run.repetitions = 1",
    );
    let rows = bench.finish(bench.start(&["run"]), 0).rows;
    assert_eq!(rows.len(), 4);
    assert!(rows.iter().all(|row| number(&row["time_ns"]) >= 250_000_000), "{rows:#?}");
}

#[test]
fn no_problem_finds_the_cache_of_one_that_was_unsolved_or_on_another_job() {
    let settings = ["run.repetitions = 1", "run = { repetitions = 20, jobs = 2 }"];
    let cores = std::thread::available_parallelism().unwrap().get();
    for settings in &settings[..cores.min(2)] {
        let bench = bench(&format!(
            "problems.hard = {{ evaluator.function = 'bench.py:judge', metric = 'cost', target = -1 }}
            implementations.cached.function = 'bench.py:mostly_cached'
            {settings}"
        ));
        let run = bench.finish(bench.start(&["run"]), 0);
        for row in run.with("call", "first") {
            assert!(number(&row["time_ns"]) >= 900_000, "{row:#}");
        }
        assert!(run.with("problem", "p").iter().any(|row| row["call"] == "first"));
    }
}

#[test]
fn threads_that_wait_for_one_another_hide_no_regression() {
    let bench = bench(
        "implementations.a = { function = 'bench.py:crowd', grid.seconds = [0, 2] }
        run = { repetitions = 1, reuse_workers = false }",
    );
    summary(&bench, &[]);
    let compared = bench.start(&["compare", "--baseline", "a[seconds=0]", "--output", "json"]);
    let time = compared.wait(1).json()["configurations"][0]["time"].take();
    assert!(time["new"].as_f64() > Some(5e8), "{time}");
}

#[test]
fn further_rounds_do_not_shift_the_share_that_is_solved() {
    let bench = bench("implementations.a.function = 'bench.py:by_seed'\nrun.seeds = 2");
    let found = &summary(&bench, &["--set=problems.p.target=0.5"])[0]["implementations"][0];
    assert_has(found, json!({"solved": 5, "not_reached": 5}));
}

#[test]
fn a_failure_in_a_further_round_is_not_lost_by_reuse() {
    let bench = bench("implementations.a.function = 'bench.py:fails_once'\nrun.time_budget = '1m'");
    fs::write(bench.home().join("processes"), "").unwrap();
    let rows = bench.finish(bench.start(&["run"]), 1).rows;
    assert_eq!((rows.len(), &rows[5]["status"]), (6, &json!("failed")));
    assert_eq!(bench.finish(bench.start(&["run", "--reuse"]), 1).rows, rows);
}

#[test]
fn a_function_does_not_beat_its_twin_by_being_timed_in_batches() {
    let bench = bench(
        "implementations.batched.function = 'bench.py:judge'
        implementations.single = { function = 'bench.py:judge', setup = 'bench.py:make' }
        run.repetitions = 20",
    );
    assert_eq!(conclusion(&bench, &[])["winner"], Value::Null);
}

#[test]
fn compilation_is_shown_apart_even_if_it_takes_much_memory() {
    let bench = bench("implementations.jit.function = 'bench.py:compiling'\nrun.repetitions = 3");
    let found = &summary(&bench, &[])[0]["implementations"][0];
    assert_has(found, json!({"first_calls_differ": true, "processes": 3}));
    let [later, first] =
        ["time_ns", "first_call_time_ns"].map(|it| found[it]["median"].as_f64().unwrap());
    assert!(first >= 250e6 && later < first / 2.0, "{found:#}");
}

#[test]
fn a_process_that_is_replaced_for_its_size_still_gives_later_calls() {
    let bench = bench("implementations.jit.function = 'bench.py:compiling'\nrun.repetitions = 11");
    let rows = bench.finish(bench.start(&["run"]), 0).rows;
    assert!(rows.iter().all(|row| row["call"] == "later" || row["later_time_ns"].is_u64()));
}

#[test]
fn a_later_call_counts_only_if_its_result_is_as_good() {
    let bench = bench(
        "implementations.a = { function = 'bench.py:tiring', grid.later = ['0', '1', 'nan'] }
        run.repetitions = 1",
    );
    let row = |later: &str| {
        let set = format!("--set=implementations.a.grid.later=['{later}']");
        bench.finish(bench.start(&["run", &set]), (later == "nan").into()).rows.remove(0)
    };
    assert!(row("0")["later_time_ns"].is_u64());
    assert_has(&row("1"), json!({"status": "ok", "later_time_ns": null}));
    let invalid = row("nan");
    assert_has(&invalid, json!({"status": "invalid", "call": "later"}));
    assert_mentions(text(&invalid["reason"]), &["called again"]);
}

#[test]
fn a_tenfold_slowdown_between_two_runs_fails_despite_slow_first_calls() {
    let bench = bench("");
    for (directory, seconds) in [("base", 0.01), ("new", 0.1)] {
        let lazy = format!(
            "def solve():\n    if not calls: calls.append(nap(0.15))\n    return nap({seconds})"
        );
        bench.file("bench.py", format!("{SOURCE}\n{lazy}"));
        write(&bench, "implementations.a.function = 'bench.py:solve'\nrun.repetitions = 5");
        bench.start(&["run", "--output-dir", directory]).wait(0);
    }
    let found = bench.start(&["compare", "base", "new", "--output", "json"]).wait(1).json();
    assert_eq!(found["configurations"][0]["verdict"], "slower");
}

#[test]
fn a_program_never_wins_by_work_that_it_left_running() {
    let bench = bench(
        "implementations.plain.program = ['sleep', '0.15']
        implementations.detached.program = ['sh', '-c', 'sleep 0.3 &']
        implementations.server.program = ['sh', '-c', 'sleep 100 &']
        implementations.server.run.timeout = '900ms'
        run.repetitions = 4",
    );
    let run = bench.finish(bench.start(&["run"]), 0);
    assert!(run.of("detached").iter().all(|row| number(&row["time_ns"]) >= 300_000_000));
    assert_eq!(column(&run.of("detached"), "/left_running"), [false; 4]);
    assert_eq!(column(&run.of("server"), "/left_running"), [true; 4]);
    assert_mentions(&run.output.stdout, &["No winner: server exits soonest, but leaves processes"]);
}

#[test]
fn rivals_from_different_runs_have_a_winner_only_beyond_threefold() {
    let bench = bench(&(napper("a", 0.05) + &napper("b", 0.05) + "run.repetitions = 4"));
    summary(&bench, &["-i", "a"]);
    let against = |seconds: &str| {
        let set = format!("--set=implementations.b.parameters.seconds={seconds}");
        conclusion(&bench, &["-i", "b", &set])
    };
    let close = against("0.1");
    assert_eq!(close["kind"], "undecided");
    assert_mentions(text(&close["sentence"]), &["different runs"]);
    assert_eq!(against("0.4")["winner"], "a[seconds=0.05]");
}

#[test]
fn waiting_for_a_core_is_seen_on_a_second_thread_and_in_a_program() {
    const ON_ONE_CORE: &str = "import os, sys
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
os.execvp(sys.argv[1], sys.argv[1:])";
    let bench = bench(
        "implementations.threaded.function = 'bench.py:threaded'
        implementations.program.program = ['python3', 'bench.py']
        run = { repetitions = 1, reuse_workers = false }",
    );
    let start = |words: &[&str]| {
        Running::start(bench.command("python3").args(["-c", ON_ONE_CORE]).args(words))
    };
    let _busy = start(&["python3", "-c", "import time\nwhile time.process_time() < 60: pass"]);
    let run = bench.finish(start(&[env!("CARGO_BIN_EXE_metewand"), "run"]), 0);
    for row in &run.rows {
        assert!(number(&row["waited_ns"]) > number(&row["time_ns"]) / 4, "{row:#}");
    }
    assert_mentions(&run.output.stdout, &["The machine was busy"]);
}

#[test]
fn costs_that_differ_in_the_eighth_digit_are_a_trade_off() {
    let bench = bench(
        "implementations.a.function = 'bench.py:nap'
        implementations.a.cases = [{ seconds = 0.1, cost = 40000000 }, { seconds = 0, cost = 40000003 }]
        run.repetitions = 1",
    );
    assert_eq!(conclusion(&bench, &[])["kind"], "trade_off");
}

#[test]
fn a_curve_survives_a_plateau_and_spends_a_budget_that_the_user_set() {
    let bench = bench(
        "implementations.late.function = 'bench.py:late'
        implementations.flat = { function = 'bench.py:flat', run.max_steps = 5000 }
        run.repetitions = 1",
    );
    let run = bench.finish(bench.start(&["run"]), 0);
    assert_eq!(run.of("late").last().unwrap()["metrics"]["cost"], 1e-6);
    assert_has(
        run.of("flat").last().unwrap(),
        json!({"control": 5000, "stop_reason": "step_budget"}),
    );
}

#[test]
fn repetitions_that_were_stored_without_their_processes_are_one_draw() {
    let bench = bench(
        &(napper("a", 0.0)
            + &napper("b", 0.02)
            + "run = { repetitions = 6, reuse_workers = false }"),
    );
    for seeds in ["--set=run.seeds=1", "--set=run.seeds=3"] {
        assert_eq!(conclusion(&bench, &[seeds])["kind"], "winner");
        let as_in_format_1 = "UPDATE runs SET record = json_remove(record, '$.invocation');
            UPDATE attempts SET record = json_remove(record, '$.process', '$.call', '$.elapsed', '$.batch_size')";
        bench.edit_store(".metewand", as_in_format_1);
        bench.start(&["export", "--to", "table.md"]).wait(0);
        let table = fs::read_to_string(bench.dir.join("table.md")).unwrap();
        assert_mentions(&table, &["No winner: there are too few", "count as one draw"]);
        assert!(!table.contains("% interval | vs"), "{table}");
    }
}
