//! `check` finds what it can without measuring, all at once.

use crate::builder::{Bench, Plugins, assert_mentions};

const SOURCE: &str = "
import pathlib
def make(): return {'xs': [1], 'truth': 1}
def make_list(): return [1]
def solve(xs): pathlib.Path('~/measured').expanduser().touch()
def unknown(ys): ...
def cheats(truth): ...
def judge(answer): ...
";

const SOUND: &str = "
datasets.d.function = 'bench.py:make'
problems.p = { evaluator.function = 'bench.py:judge', hidden = ['truth'] }
implementations.good.function = 'bench.py:solve'
";

fn bench_with(manifest: &str) -> Bench {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("bench.py", SOURCE);
    bench.write(&format!("{SOUND}{manifest}"));
    bench
}

#[test]
fn a_sound_benchmark_passes_unmeasured() {
    let bench = bench_with("run.repetitions = 4");
    assert_eq!(bench.json(&["check"])["planned"], 4);
    assert!(!bench.home().join("measured").exists());
}

#[test]
fn every_mistake_is_reported_at_once_in_the_users_terms() {
    let bench = bench_with(
        "datasets.list.function = 'bench.py:make_list'
        implementations.file.function = 'absent.py:solve'
        implementations.form.function = 'bench.solve'
        implementations.function.function = 'bench.py:slove'
        implementations.module.function = 'needs.py:solve'
        implementations.syntax.function = 'typo.py:solve'
        implementations.unknown.function = 'bench.py:unknown'
        implementations.cheats.function = 'bench.py:cheats'
        implementations.program.program = ['no-such-program']
        implementations.both = { function = 'bench.py:solve', program = ['true'] }
        implementations.setup = { function = 'bench.py:solve', setup = ['true'] }
        implementations.place = { function = 'bench.py:solve', environment = 'nowhere' }
        datasets.remote.source = { url = 'data.csv', sha256 = 'abc' }",
    );
    bench.file("needs.py", "\nimport no_such_module");
    bench.file("typo.py", "def solve(:\n");
    let said = bench.start(&["check"]).wait(2).stderr;
    assert_mentions(
        &said,
        &[
            "`make_list` gave a value of type list",
            "no file `absent.py`",
            "\"bench.solve\" does not name a function",
            "no function `slove`",
            "File \"needs.py\", line 2",
            "no_such_module",
            "File \"typo.py\", line 1",
            "SyntaxError",
            "`ys`, which is not on offer",
            "`truth`, which the problem hides",
            "`no-such-program` is not on the PATH",
            "more than one of",
            "`setup` does not fit",
            "`nowhere`",
            "`url` must start with",
        ],
    );
    assert_eq!(said.matches("File \"").count(), 2, "{said}");
}

#[test]
fn a_grid_value_that_is_no_list_is_shown_as_one() {
    let said = bench_with("implementations.good.grid.step = 0.1").start(&["check"]).wait(2).stderr;
    assert_mentions(&said, &["step = 0.1", "must be a list", "[0.1]"]);
}

#[test]
fn a_huge_plan_is_refused_with_its_size_and_its_grid() {
    let values: Vec<_> = (0..1000).collect();
    let bench = bench_with(&format!(
        "implementations.good.grid = {{ a = {values:?}, b = {values:?}, c = {values:?} }}"
    ));
    for command in ["check", "run"] {
        let said = bench.start(&[command]).wait(2).stderr.replace([',', '_'], "");
        assert_mentions(&said, &["1000000000", "grid", "good"]);
    }
}

#[test]
fn a_grid_value_that_is_no_list_does_not_hide_other_mistakes() {
    let bench = bench_with(
        "implementations.good.grid.step = 0.1
        implementations.file.function = 'absent.py:solve'
        implementations.function.function = 'bench.py:slove'",
    );
    let said = bench.start(&["check"]).wait(2).stderr;
    assert_mentions(&said, &["step = 0.1", "list", "absent.py", "`slove`"]);
}
