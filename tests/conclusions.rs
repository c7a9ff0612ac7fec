//! What the closing summary makes of curves, divergence, seeds and circumstances.

use serde_json::{Value, json};

use crate::builder::{Bench, Plugins, assert_has, assert_mentions, column, number};

const SOURCE: &str = "
import itertools, time
def judge(x): return {'loss': float(x)}
def answer(x): return {'x': x}
def seeded(seed_index): return {'x': seed_index + 2}
def listed(xs, seed_index): return {'x': xs[seed_index]}
def levelling():
    for step in itertools.count(1): yield {'x': 4 / min(step, 4)}
def ponder(): time.sleep(0.2)
";

fn manifest(rest: &str) -> String {
    format!("problems.p = {{ evaluator.function = 'bench.py:judge', metric = 'loss' }}\n{rest}")
}

fn with_target(target: f64, rest: &str) -> String {
    manifest(rest).replacen("'loss'", &format!("'loss', target = {target}"), 1)
}

fn bench() -> Bench {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("bench.py", SOURCE);
    bench
}

fn group(bench: &Bench, status: i32) -> Value {
    bench.start(&["run", "--output", "json"]).wait(status).json()["summary"][0].take()
}

#[test]
fn a_diverged_result_is_shown_and_never_best() {
    let bench = bench();
    let rest = "implementations.wild = { function = 'bench.py:answer', grid.x = ['-1e300', 'nan'] }
        implementations.tame.function = 'bench.py:levelling'";
    let run = bench.run(&manifest(rest), 1);
    let table = &run.output.stdout;
    assert_mentions(
        table,
        &["1 diverged", "1 invalid (diverged)", "1 ok (converged)", "Only tame"],
    );
    let group = group(&bench, 1);
    let field = group["implementations"].as_array().unwrap();
    assert_eq!(column(field, "/on_pareto_front"), [true, false, false]);
    assert_has(&field[1], json!({"time_ns": null, "ratio": null, "diverged": 1}));

    let curve = run.of("tame");
    assert!(curve.len() > 10 && curve[3]["control"] == 4);
    assert_eq!(field[0]["time_ns"]["median"], number(&curve[3]["later_time_ns"]) as f64);
}

#[test]
fn each_unsolved_attempt_is_counted_as_what_it_was() {
    let rest = "run.seeds = 6
        implementations.a.function = 'bench.py:listed'
        implementations.a.parameters.xs = [0, 5, 5, '1e300', 'nan', 'nan']";
    let table = bench().run(&with_target(1.0, rest), 1).output.stdout;
    assert_mentions(&table, &["1 ok, 2 short of the target, 1 diverged, 2 invalid"]);
}

#[test]
fn rounding_hides_no_difference_that_decides() {
    let table = |manifest: String| bench().run(&manifest, 0).output.stdout;
    let answers = |values| {
        format!("implementations.a = {{ function = 'bench.py:listed', grid.xs = {values} }}")
    };
    let large = table(manifest(&answers("[[2500100.5], [2500200.5]]")));
    assert_mentions(&large, &[" 2.5001e6 ", " 2.5002e6 "]);
    let short = table(with_target(0.1234561, &answers("[[0.12345634]]")));
    assert_mentions(&short, &["loss ≤ 0.1234561 ", " 0.1234563 "]);
}

#[test]
fn an_interval_for_a_metric_comes_from_seeds_alone() {
    let bench = bench();
    let interval = |seeds: u32| {
        let rest = "implementations.a.function = 'bench.py:seeded'";
        bench.write(&manifest(&format!("{rest}\nrun = {{ repetitions = 4, seeds = {seeds} }}")));
        group(&bench, 0)["implementations"][0]["metric"]["interval"].take()
    };
    assert_eq!(interval(1), Value::Null);
    assert_eq!(interval(3), json!({"low": 2.0, "high": 4.0, "level": 0.75}));
}

#[test]
fn notes_tell_of_preparation_and_of_separate_runs() {
    let bench = bench();
    let first = "run.repetitions = 3\nimplementations.a.function = 'bench.py:seeded'";
    assert!(!bench.run(&manifest(first), 0).output.stdout.contains("different runs"));
    let second = "implementations.b = { function = 'bench.py:seeded', setup = 'bench.py:ponder' }";
    let table = bench.run(&manifest(&format!("{first}\n{second}")), 0).output.stdout;
    assert_mentions(
        &table,
        &["These times come from different", "Preparation outweighs execution"],
    );
}

#[test]
fn a_huge_grid_is_shortened_without_hiding_a_failure() {
    let grid: Vec<_> = (0..40).collect();
    let manifest = format!(
        "implementations = {{ many.grid.n = {grid:?}, broken.parameters.execute = 'fail' }}"
    );
    let table = bench().run(&manifest, 1).output.stdout;
    assert_mentions(&table, &["and 20 more"]);
    assert!(table.lines().any(|line| line.contains("broken") && line.contains("1 failed")));

    let answers =
        format!("implementations.a = {{ function = 'bench.py:answer', grid.x = {grid:?} }}");
    let table = bench().run(&with_target(24.0, &answers), 0).output.stdout;
    assert_mentions(&table, &["and 20 more, 15 of them short of the target"]);
}
