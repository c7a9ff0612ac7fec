//! `derive`, `hidden`, `setup` and `reuse_setup`.

use std::collections::BTreeSet;
use std::fs;

use serde_json::json;

use crate::builder::{Bench, Plugins, assert_has, assert_mentions, column, text};

const SOURCE: &str = "
import os
def note(line):
    with open(os.path.expanduser('~/notes'), 'a') as notes: print(line, file=notes)
def make(): return {'xs': [1, 2], 'labels': ['SECRET', b'SECRET']}
def derive(xs, scale):
    note(scale)
    return {'strength': scale * max(xs), 'truth': 'SECRET'}
def clash(): return {'xs': 1}
def honest(strength): return {'answer': strength}
def asks(truth): ...
def hopes(labels=None): ...
def lists(dataset_dir):
    paths = sorted(dataset_dir.rglob('*'))
    found = ' '.join(f'{path.name} {path.is_file() and path.read_bytes()}' for path in paths)
    return {'answer': [word for word in ('xs', 'SECRET', 'labels', 'truth') if word in found]}
def judge(answer, labels): return {'answer': answer, 'label': str(labels[0])}
def by_path(answer, labels): return {'answer': answer, 'label': labels.read_text()}
def build(xs, size):
    note(size)
    return {'index': lambda: size * sum(xs)}
def query(index, depth): return {'answer': index() + depth}
def broken(): raise MemoryError('too large')
";

fn bench() -> Bench {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("bench.py", SOURCE);
    bench
}

fn notes(bench: &Bench) -> Vec<String> {
    fs::read_to_string(bench.home().join("notes")).unwrap().lines().map(str::to_owned).collect()
}

const POSED: &str = "datasets.d.function = 'bench.py:make'
problems.p.evaluator.function = 'bench.py:judge'\n";

#[test]
fn derived_fields_are_shared_and_hidden_ones_leave_no_trace() {
    let bench = bench();
    let run = bench.run(
        &format!(
            "{POSED}problems.p.derive.function = 'bench.py:derive'
            problems.p.hidden = ['labels', 'truth']
            problems.p.grid.scale = [3, 5]
            run.repetitions = 2
            [implementations]
            honest.function = 'bench.py:honest'
            lists.function = 'bench.py:lists'
            asks.function = 'bench.py:asks'
            hopes.function = 'bench.py:hopes'"
        ),
        1,
    );
    assert_eq!(notes(&bench), ["3", "5"]);
    assert_eq!(column(&run.of("honest"), "/metrics/answer"), [6, 6, 10, 10]);
    assert_eq!(run.of("lists")[0]["metrics"], json!({"answer": ["xs"], "label": "SECRET"}));
    assert_mentions(text(&run.of("asks")[0]["reason"]), &["`truth`, which the problem hides"]);
    assert_mentions(text(&run.of("hopes")[0]["reason"]), &["`labels`, which the problem hides"]);
}

#[test]
fn fixed_files_are_bound_by_path_and_can_be_hidden() {
    let bench = bench();
    bench.file("xs.csv", "1,2");
    bench.file("labels.csv", "SECRET");
    let run = bench.run(
        "datasets.d.files = ['*.csv']
        problems.field = { evaluator.function = 'bench.py:by_path', hidden = ['labels'] }
        problems.file = { evaluator.function = 'bench.py:by_path', hidden = ['./labels.csv'] }
        problems.glob = { evaluator.function = 'bench.py:by_path', hidden = ['l*.csv'] }
        implementations.lists.function = 'bench.py:lists'",
        0,
    );
    assert_eq!(
        column(&run.rows, "/metrics"),
        vec![json!({"answer": ["xs"], "label": "SECRET"}); 3]
    );
}

#[test]
fn a_misspelt_hidden_field_or_a_derived_one_that_exists_fails() {
    let run = bench().run(
        &format!(
            "{POSED}problems.p.hidden = ['lables']
            problems.q = {{ evaluator.function = 'bench.py:judge', derive.function = 'bench.py:clash' }}
            implementations.lists.function = 'bench.py:lists'"
        ),
        1,
    );
    assert_eq!(column(&run.rows, "/failure"), ["dataset_failed"; 2]);
    assert_mentions(text(&run.rows[0]["reason"]), &["`lables`", "did you mean `labels`"]);
    assert_mentions(text(&run.rows[1]["reason"]), &["`derive` gave `xs`"]);
}

const INDEXED: &str =
    "[implementations.s]\nfunction = 'bench.py:query'\nsetup = 'bench.py:build'\n";

/// Runs four indexes with nine settings each five times, and gives the size of each index built.
fn set_ups_within(time_budget: &str) -> Vec<String> {
    let bench = bench();
    let run = bench.run(
        &format!(
            "{POSED}run = {{ repetitions = 5, time_budget = '{time_budget}' }}
            {INDEXED}reuse_setup = true
            grid = {{ depth = [1, 2, 3, 4, 5, 6, 7, 8, 9], size = [10, 20, 30, 40] }}"
        ),
        0,
    );
    assert_eq!(run.rows.len(), 180);
    for row in &run.rows {
        let given = |name: &str| row["implementation_parameters"][name].as_u64().unwrap();
        assert_eq!(row["metrics"]["answer"], given("size") * 3 + given("depth"));
    }
    notes(&bench)
}

#[test]
fn four_indexes_cost_four_set_ups_if_no_more_fit_the_time_budget() {
    assert_eq!(set_ups_within("1ns"), ["10", "20", "30", "40"]);
}

#[test]
fn a_set_up_that_fits_the_time_budget_is_made_once_in_each_pass() {
    let mut sizes = set_ups_within("1h");
    sizes.chunks_mut(4).for_each(<[_]>::sort);
    assert_eq!(sizes, ["10", "20", "30", "40"].repeat(5));
}

#[test]
fn a_reused_set_up_is_never_that_of_other_arguments() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "bench.py",
        "
def make(n): return {'x': n}
def derive(k): return {'y': k}
def build(x, y, seed): return {'held': [x, y, seed]}
def query(held): return {'held': held}
def judge(held, x, y, seed):
    assert held == [x, y, seed]
    return {'held': held}",
    );
    let run = bench.run(
        &format!(
            "datasets.d = {{ function = 'bench.py:make', grid.n = [1, 2] }}
            problems.p = {{ evaluator.function = 'bench.py:judge', derive.function = 'bench.py:derive', grid.k = [1, 2] }}
            run.seeds = 2\n{INDEXED}reuse_setup = true"
        ),
        0,
    );
    let distinct: BTreeSet<_> = run.rows.iter().map(|row| row["metrics"].to_string()).collect();
    assert_eq!(distinct.len(), 8);
}

#[test]
fn without_reuse_each_attempt_is_set_up() {
    let bench = bench();
    // With twenty repetitions, each process makes two attempts and no further calls.
    let run = bench.run(
        &format!(
            "{POSED}{INDEXED}parameters = {{ size = 7, depth = 1 }}
            run.repetitions = 20
            [implementations.broken]
            function = 'bench.py:query'
            setup = 'bench.py:broken'"
        ),
        1,
    );
    assert_eq!(notes(&bench), ["7"; 20]);
    assert_eq!(column(&run.of("s"), "/metrics/answer"), [22; 20]);
    assert_has(&bench.explain(&run.of("broken")[0]), json!({"phase": "setup"}));
}
