//! Curves of quality against time: where their points lie, and why they end.

use serde_json::{Value, json};

use crate::builder::{
    Bench, Plugins, Run, assert_has, assert_mentions, column, number, repository, text,
};
use crate::sdks::PROGRAMS;

const SOURCE: &str = "
import itertools, os, time, metewand
def judge(x=None, stdout=None):
    start = time.monotonic_ns()
    if x == 'dawdle': time.sleep(0.05); x = 1
    if x == 'wrong': raise metewand.Invalid('not yet feasible')
    return {'loss': float(stdout.read_text() if x is None else x), 'span': [str(start), str(time.monotonic_ns())]}
def once(): return {'x': 7}
def falling():
    for step in itertools.count(1): yield {'x': 1000 / step}
def listed(values, then=None):
    for x in values: yield {'x': x}
    if then == 'hang': time.sleep(300)
    if then == 'exit': os._exit(7)
    if then == 'raise': raise ValueError('the step is too long')
    if then == 'return': return {'x': 1}
def levelling(at):
    for step in itertools.count(1): yield {'x': 1000 / min(step, at)}
def stalling(until):
    for step in itertools.count(1): yield {'x': 1000 if step < 2 else 500 if step < until else 0}
def slow():
    for result in falling(): time.sleep(0.01); yield result
def restart(n, scale=1):
    if n < 0: os._exit(7)
    return {'x': scale * 1000 / n}
def restart_in_steps(n): yield from itertools.islice(falling(), n)
";

fn manifest(problem: &str, implementations: &str) -> String {
    format!(
        "[problems.p]\nevaluator.function = 'bench.py:judge'\nmetric = 'loss'\n{problem}
        [implementations]\n{implementations}"
    )
}

fn run(problem: &str, implementations: &str, status: i32) -> (Bench, Run) {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("bench.py", SOURCE);
    bench.file("raw.py", std::fs::read(repository().join("tests/curve_worker.py")).unwrap());
    let run = bench.run(&manifest(problem, implementations), status);
    (bench, run)
}

fn listed(name: &str, parameters: &str) -> String {
    format!("{name} = {{ function = 'bench.py:listed', parameters = {{ {parameters} }} }}\n")
}

fn numbers(rows: &[Value], pointer: &str) -> Vec<u64> {
    column(rows, pointer).iter().map(number).collect()
}

/// The rows must be one attempt's points in order, with these losses and this end.
#[track_caller]
fn assert_curve(rows: &[Value], losses: Value, stop_reason: &str) {
    let as_float = |value: &Value| value.as_f64().map_or(value.clone(), Value::from);
    let loss = |row: &Value| as_float(&row["metrics"]["loss"]);
    let losses: Vec<_> = losses.as_array().unwrap().iter().map(as_float).collect();
    assert_eq!(rows.iter().map(loss).collect::<Vec<_>>(), losses, "{rows:#?}");
    for (point, row) in rows.iter().enumerate() {
        assert_has(
            row,
            json!({"point": point, "stop_reason": stop_reason, "attempt_id": rows[0]["attempt_id"]}),
        );
    }
}

#[test]
fn a_generator_gives_a_curve_and_a_plain_function_one_point() {
    let implementations = [
        "once.function = 'bench.py:once'\n".to_owned(),
        listed("three", "values = [9, 5, 2]"),
        listed("single", "values = [9]"),
        listed("returning", "values = [9], then = 'return'"),
        listed("late", "values = ['wrong', 5]"),
    ];
    let (_, run) = run("", &implementations.concat(), 0);
    assert_has(
        &run.of("once")[0],
        json!({"point": null, "control": null, "stop_reason": null, "times_writing": false}),
    );
    assert_curve(&run.of("three"), json!([9, 5, 2]), "finished");
    assert_eq!(column(&run.of("three"), "/control"), [1, 2, 3]);
    assert_eq!(column(&run.of("three"), "/times_writing"), [false; 3]);
    assert_curve(&run.of("single"), json!([9]), "finished");
    assert_curve(&run.of("returning"), json!([9, 1]), "finished");
    assert_curve(&run.of("late"), json!([null, 5]), "finished");
    assert_has(
        &run.of("late")[0],
        json!({"status": "invalid", "reason": "not yet feasible", "time_ns": null}),
    );
    assert_eq!(run.of("late")[1]["status"], "ok");
}

#[test]
fn native_and_raw_workers_step() {
    let implementations = format!(
        "rust.command = [{}, 'stepper']
        raw.command = ['python3', 'raw.py', 'stepping']
        unruly = {{ command = ['python3', 'raw.py', 'stepping'], grid.extra = [1, -1] }}",
        json!(PROGRAMS["conformance"])
    );
    let (_, run) = run("", &implementations, 1);
    assert_curve(&run.of("rust"), json!([512, 256, 128, 64, 32, 16, 8, 4, 1]), "finished");
    assert_eq!(column(&run.of("rust"), "/times_writing"), [false; 9]);
    assert_curve(&run.of("raw"), json!([99, 98, 97]), "finished");
    assert_eq!(column(&run.of("raw"), "/statistics/steps"), [1, 2, 3]);
    assert_eq!(column(&run.of("raw"), "/implementation_time_ns"), [5, 10, 15]);
    assert_eq!(column(&run.of("unruly"), "/failure"), ["protocol_error"; 2]);
}

#[test]
fn a_solver_that_restarts_gets_each_control() {
    let (_, run) = run(
        "",
        "function = { function = 'bench.py:restart', curve.n = [1, 2, 4] }
        generator = { function = 'bench.py:restart_in_steps', curve.n = [1, 2, 4] }
        paired = { function = 'bench.py:restart', curve = { n = [1, 2], scale = [3, 4] } }
        program = { program = ['echo', '{n}'], curve.n = [1, 2, 4] }
        raw = { command = ['python3', 'raw.py', 'fresh_sequence'], curve.n = [1, 2, 4] }
        unable = { command = ['python3', 'raw.py'], curve.n = [1] }",
        1,
    );
    for (name, losses) in [
        ("function", [1000, 500, 250]),
        ("generator", [1000, 500, 250]),
        ("program", [1, 2, 4]),
        ("raw", [99, 98, 96]),
    ] {
        assert_curve(&run.of(name), json!(losses), "finished");
        assert_eq!(column(&run.of(name), "/control"), [1, 2, 4].map(|n| json!({"n": n})));
    }
    assert_curve(&run.of("paired"), json!([3000, 2000]), "finished");
    // Each point starts a clock of its own.
    assert_eq!(column(&run.of("raw"), "/implementation_time_ns"), [5; 3]);
    assert_eq!(column(&run.of("raw"), "/times_writing"), [true; 3]);
    assert_mentions(text(&run.of("unable")[0]["reason"]), &["fresh_sequence", "curve"]);
}

#[test]
fn points_are_spaced_geometrically_up_to_the_step_budget() {
    let (_, run) = run(
        "",
        "a = { function = 'bench.py:falling', run = { max_steps = 100, max_time = '1h' } }",
        0,
    );
    let steps = [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 18, 22, 27, 33, 41, 51, 63, 78, 97, 100];
    assert_eq!(numbers(&run.rows, "/control"), steps);
    for (row, step) in run.rows.iter().zip(steps) {
        assert_eq!(row["metrics"]["loss"].as_f64(), Some(1000.0 / step as f64));
        assert_eq!(row["stop_reason"], "step_budget");
    }
    assert!(numbers(&run.rows, "/time_ns").is_sorted_by(|a, b| a < b));
}

#[test]
fn the_clock_stands_still_while_a_point_is_evaluated() {
    let (_, run) = run("", &listed("a", "values = ['dawdle', 'dawdle', 'dawdle']"), 0);
    assert_eq!(run.rows.len(), 3);
    let stamp =
        |row: &Value, end: usize| text(&row["metrics"]["span"][end]).parse::<u64>().unwrap();
    for pair in run.rows.windows(2) {
        let between_evaluations = stamp(&pair[1], 0) - stamp(&pair[0], 1);
        assert!(number(&pair[1]["time_ns"]) - number(&pair[0]["time_ns"]) <= between_evaluations);
    }
}

#[test]
fn a_curve_ends_at_the_first_point_that_reaches_the_target() {
    let implementations = "stepping.function = 'bench.py:falling'
        restarting = { function = 'bench.py:restart', curve.n = [1, 2, 4, 8] }";
    let (_, lowest) = run("target = 500", implementations, 0);
    for name in ["stepping", "restarting"] {
        assert_curve(&lowest.of(name), json!([1000, 500]), "target");
        assert_eq!(column(&lowest.of(name), "/verdict"), ["not_reached", "reached"]);
    }
    let (_, highest) =
        run("target = 5\ndirection = 'maximize'", &listed("a", "values = [1, 6, 9]"), 0);
    assert_curve(&highest.rows, json!([1, 6]), "target");
}

#[test]
fn a_curve_converges_once_eight_points_agree_over_at_least_128_steps() {
    let (_, run) = run(
        "",
        "flat = { function = 'bench.py:levelling', parameters.at = 1 }
        later = { function = 'bench.py:levelling', parameters.at = 33 }
        latest = { function = 'bench.py:levelling', parameters.at = 151 }",
        0,
    );
    for (name, steps) in [("flat", 151), ("later", 188), ("latest", 713)] {
        assert_has(
            run.of(name).last().unwrap(),
            json!({"control": steps, "stop_reason": "converged", "status": "ok"}),
        );
    }
}

#[test]
fn a_flat_curve_goes_on_to_a_budget_that_the_user_has_set() {
    let (_, run) = run(
        "",
        "a = { function = 'bench.py:levelling', parameters.at = 1, run.max_steps = 300 }",
        0,
    );
    assert_has(run.rows.last().unwrap(), json!({"control": 300, "stop_reason": "step_budget"}));
}

#[test]
fn a_solver_short_of_its_target_may_stall_for_longer() {
    let (_, run) =
        run("target = 1", "a = { function = 'bench.py:stalling', grid.until = [900, 1e9] }", 0);
    let ends: Vec<_> = run
        .rows
        .chunk_by(|a, b| a["attempt_id"] == b["attempt_id"])
        .flat_map(<[_]>::last)
        .collect();
    assert_has(ends[0], json!({"control": 1113, "stop_reason": "target"}));
    assert_has(ends[1], json!({"control": 1113, "stop_reason": "converged"}));
}

#[test]
fn an_endless_generator_ends_at_the_first_point_past_the_time_budget() {
    let (_, run) = run("", "a = { function = 'bench.py:slow', run.max_time = '200ms' }", 0);
    let times = numbers(&run.rows, "/time_ns");
    assert_eq!(times.iter().position(|time| *time >= 200_000_000), Some(times.len() - 1));
    assert_has(run.rows.last().unwrap(), json!({"stop_reason": "time_budget", "status": "ok"}));
}

#[test]
fn points_are_kept_after_a_timeout_a_crash_or_an_exception() {
    let implementations = [
        "hang = { function = 'bench.py:listed', parameters = { values = [1000, 500], then = 'hang' }, run.timeout = '2s' }
        restart = { function = 'bench.py:restart', curve.n = [1, 2, -1, 4] }\n".to_owned(),
        listed("exit", "values = [1000, 500], then = 'exit'"),
        listed("raise", "values = [1000, 500], then = 'raise'"),
    ];
    let (bench, run) = run("", &implementations.concat(), 1);
    for (name, failure, stop_reason) in [
        ("hang", "timeout", "timeout"),
        ("exit", "crash", "failed"),
        ("restart", "crash", "failed"),
        ("raise", "worker_error", "failed"),
    ] {
        let rows = run.of(name);
        assert_curve(&rows, json!([1000, 500, null]), stop_reason);
        assert_eq!(column(&rows, "/status"), ["ok", "ok", "failed"]);
        assert_eq!(json!(column(&rows, "/failure")), json!([null, null, failure]));
        assert!(number(&rows[1]["time_ns"]) > 0 && rows[2]["time_ns"].is_null());
    }
    assert_mentions(&bench.explain_in_words(&run.of("raise")[2]), &["the step is too long"]);
}

#[test]
fn a_diverged_point_is_recorded_and_never_reaches_the_target() {
    let cases = [
        ("nan", json!("NaN")),
        ("inf", json!("Infinity")),
        ("-inf", json!("-Infinity")),
        ("1e300", json!(1e300)),
        ("-1e300", json!(-1e300)),
    ];
    let implementations = cases.iter().map(|(x, _)| listed(x, &format!("values = [9, '{x}', 0]")));
    let (_, run) = run("target = 1", &implementations.collect::<String>(), 1);
    for (name, loss) in cases {
        let rows = run.of(name);
        assert_curve(&rows, json!([9, loss]), "diverged");
        assert_eq!(rows[0]["status"], "ok");
        let verdict = if loss.is_number() { "not_reached" } else { "invalid" };
        assert_eq!(rows[1]["verdict"], verdict);
    }
    assert_mentions(&run.output.stdout, &["diverged"]);
}

#[test]
fn a_curve_is_reused_until_its_budget_or_its_controls_change() {
    let implementations = |steps: u64, controls: &str| {
        format!(
            "stepping = {{ function = 'bench.py:falling', run.max_steps = {steps} }}
            restarting = {{ function = 'bench.py:restart', curve.n = {controls} }}"
        )
    };
    let (bench, first) = run("", &implementations(2, "[1, 2]"), 0);
    let again = |steps, controls| bench.run(&manifest("", &implementations(steps, controls)), 0);
    assert_eq!(again(2, "[1, 2]").rows, first.rows);

    let shorter = again(1, "[1, 2]");
    assert_curve(&shorter.of("stepping"), json!([1000]), "step_budget");
    assert_eq!(shorter.of("restarting"), first.of("restarting"));

    let other = again(1, "[1, 4]");
    assert_curve(&other.of("restarting"), json!([1000, 250]), "finished");
    assert_eq!(other.of("stepping"), shorter.of("stepping"));
}

#[test]
fn a_restarting_solver_is_not_started_again_once_a_point_has_used_the_budget() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "bench.py",
        "def make(): return {}\ndef solve(n): return {'n': n}\ndef judge(n): return {'n': n}",
    );
    let manifest = "
        datasets.d.function = 'bench.py:make'
        problems.p.evaluator.function = 'bench.py:judge'
        implementations.i = { function = 'bench.py:solve', curve.n = [1, 2, 3] }
        run.max_time = '1ns'";
    assert_eq!(column(&bench.run(manifest, 0).rows, "/stop_reason"), ["time_budget"]);
}
