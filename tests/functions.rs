//! Python functions in the three roles: what they are given, and how they fail.

use serde_json::json;

use crate::builder::{Bench, Plugins, assert_has, assert_mentions, column, text};

const ROLES: &str = "
datasets.d = { function = 'bench.py:make', parameters.n = 3 }
problems.p.evaluator.function = 'bench.py:judge'
";

fn bench_with(source: &str) -> Bench {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("bench.py", format!("def make(n): return {{'xs': list(range(n))}}\n{source}"));
    bench
}

fn solvers(names: &[&str]) -> String {
    names
        .iter()
        .map(|name| format!("implementations.{name}.function = 'bench.py:{name}'\n"))
        .collect()
}

#[test]
fn arguments_are_bound_by_name() {
    let bench = bench_with(
        "
import functools, sys
def plain(step, xs, *, offset, seed, seed_index, dataset_dir, spare=7):
    assert dataset_dir.is_dir() and 'numpy' not in sys.modules
    return {'got': [step, xs, offset, spare, seed_index], 'result': seed}
@functools.lru_cache(0)
def wrapped(offset): return {'got': offset, 'result': None}
def rest(**more): return {'got': more, 'result': None}
def judge(got, result, seed, offset, semantics, result_dir, xs):
    assert result in (seed, None) and result_dir.is_dir()
    return {'got': got, 'own': [offset, semantics, xs], 'seed': seed}
",
    );
    let run = bench.run(
        "datasets.d = { function = 'bench.py:make', parameters.n = 2 }
        problems.p = { evaluator.function = 'bench.py:judge', parameters.offset = 2, semantics.a = 1 }
        [implementations]
        plain = { function = 'bench.py:plain', parameters.step = 0.5 }
        wrapped.function = 'bench.py:wrapped'
        rest = { function = 'bench.py:rest', parameters = { a = 1, b = [2] } }",
        0,
    );
    let plain = &run.of("plain")[0];
    let metrics =
        json!({"got": [0.5, [0, 1], 2, 7, 0], "own": [2, {"a": 1}, [0, 1]], "seed": plain["seed"]});
    assert_has(
        plain,
        json!({"metrics": metrics, "verdict": "not_required", "times_writing": false}),
    );
    assert_eq!(run.of("wrapped")[0]["metrics"]["got"], 2);
    assert_eq!(run.of("rest")[0]["metrics"]["got"], json!({"a": 1, "b": [2]}));
}

#[test]
fn a_function_that_does_not_fit_is_told_why_and_the_others_go_on() {
    let bench = bench_with(
        "
def good(): return {'a': 1}
def unknown(ys): ...
def twice(offset): ...
def bare(): return 3
def silent(): pass
def barren(): yield from ()
def unsendable(): return {'a': range(2)}
def circular(): a = []; a.append(a); return {'a': a}
def quits(): raise SystemExit(0)
def judge(a): return {'a': a}
",
    );
    let reasons = [
        ("unknown", &["`ys`", "not on offer", "`xs`", "`offset`", "`seed`"][..]),
        ("twice", &["`offset`", "the problem's parameters", "the implementation's parameters"]),
        ("bare", &["`bare` gave", "int", "dict"]),
        ("silent", &["`silent` gave None"]),
        ("barren", &["`barren` ended without yielding"]),
        ("unsendable", &["`a`", "range"]),
        ("circular", &["holds itself"]),
        ("quits", &["SystemExit"]),
    ];
    let run = bench.run(
        &format!(
            "{ROLES}{}{}implementations.twice.parameters.offset = 1
            problems.p.parameters.offset = 2",
            solvers(&["good"]),
            solvers(&reasons.map(|(name, _)| name))
        ),
        1,
    );
    assert_eq!(run.of("good")[0]["status"], "ok");
    for (name, parts) in reasons {
        assert_has(&run.of(name)[0], json!({"status": "failed", "failure": "worker_error"}));
        assert_mentions(text(&run.of(name)[0]["reason"]), parts);
    }
}

#[test]
fn a_traceback_has_the_users_frames_alone() {
    let bench = bench_with(
        "def inner(): return 1 / 0\ndef solve():\n    print('so far')\n    inner()\ndef judge(): ...",
    );
    let row = &bench.run(&format!("{ROLES}{}", solvers(&["solve"])), 1).rows[0];
    assert_mentions(text(&row["reason"]), &["ZeroDivisionError", "bench.py:2"]);
    let words = bench.explain_in_words(row);
    assert_mentions(&words, &["\"bench.py\", line 5, in solve", "line 2, in inner", "so far"]);
    assert_eq!(words.matches("File \"").count(), 2, "{words}");
}

#[test]
fn skip_is_no_fault_and_invalid_is_one() {
    let bench = bench_with(
        "
import metewand
def declines(): raise metewand.Skip('needs a GPU')
def wrong(): return {'a': -1}
def no_data(): raise metewand.Skip('no licence')
def judge(a):
    if a < 0: raise metewand.Invalid('negative')
",
    );
    bench.file("lacking.py", "import metewand\nraise metewand.Skip('no library')");
    let run = bench.run(
        &format!(
            "{ROLES}{}implementations.lacking.function = 'lacking.py:f'
            datasets.none.function = 'bench.py:no_data'",
            solvers(&["declines"])
        ),
        0,
    );
    assert_eq!(column(&run.rows, "/status"), ["not_applicable"; 4]);
    assert_eq!(column(&run.with("dataset", "d"), "/reason"), ["needs a GPU", "no library"]);
    assert_eq!(column(&run.with("dataset", "none"), "/reason"), ["no licence"; 2]);
    assert_has(
        &bench.run(&format!("{ROLES}{}", solvers(&["wrong"])), 1).rows[0],
        json!({"status": "invalid", "verdict": "invalid", "reason": "negative", "failure": null}),
    );
}

#[test]
fn metrics_beyond_json_are_recorded_and_never_reach_the_target() {
    let bench = bench_with(
        "
def solve(x): return {'a': float(x)}
def judge(a): return {'loss': a, 'a/b': [{'~': -a}]}
",
    );
    let run = bench.run(
        "datasets.d = { function = 'bench.py:make', parameters.n = 1 }
        problems.p = { evaluator.function = 'bench.py:judge', metric = 'loss', target = 1 }
        implementations.s = { function = 'bench.py:solve', grid.x = ['nan', 'inf', '-inf', '1e300', '0.5'] }",
        1,
    );
    let rows = &run.rows;
    assert_eq!(
        column(rows, "/verdict"),
        ["invalid", "invalid", "invalid", "not_reached", "reached"]
    );
    assert_eq!(
        json!(column(rows, "/metrics/loss")),
        json!(["NaN", "Infinity", "-Infinity", 1e300, 0.5])
    );
    assert_eq!(rows[3]["metrics"]["a/b"], json!([{"~": -1e300}]));
    assert_mentions(text(&rows[0]["reason"]), &["diverged"]);
}

#[test]
fn local_modules_come_along_unlisted() {
    let bench = bench_with("def judge(a): return {'a': a}");
    bench.file("solvers/__init__.py", "");
    bench.file("solvers/near.py", "ONE = 1");
    bench.file("data_import.py", "TEN = 10");
    bench.file("late.py", "HUNDRED = 100");
    bench.file("unused.py", "");
    bench.file(
        "solvers/main.py",
        "
import os
from .near import ONE
from data_import import TEN
def solve():
    import late
    return {'a': [ONE + TEN + late.HUNDRED, 'unused.py' in os.listdir()]}",
    );
    bench.file("random.py", "def solve(): return {'a': 'shadows'}");
    let run = bench.run(
        &format!(
            "{ROLES}implementations.s.function = 'solvers/main.py:solve'
            implementations.t.function = './random.py:solve'"
        ),
        0,
    );
    assert_eq!(column(&run.rows, "/metrics/a"), [json!([111, false]), json!("shadows")]);
}

#[test]
fn a_folder_on_the_python_path_comes_before_the_manifests() {
    let bench = bench_with("def judge(a): return {'a': a}");
    bench.file("helper.py", "VERSION = 'new'");
    bench.file("base/helper.py", "VERSION = 'base'");
    bench.file("base/deep/solver.py", "import helper\ndef solve(): return {'a': helper.VERSION}");
    let solver = "{ function = 'base/deep/solver.py:solve', env.PYTHONPATH = 'base' }";
    let run = bench.run(&format!("{ROLES}implementations.s = {solver}"), 0);
    assert_eq!(run.rows[0]["metrics"]["a"], "base");
}

#[test]
fn every_implementation_meets_the_same_fresh_datasets() {
    let bench = bench_with(
        "
def seeded(seed): return {'xs': [seed], 'nested': {'ys': [1]}}
def spoils(xs, nested, own):
    seen = [xs.pop(), nested['ys'].pop(), own.pop()]
    return {'seen': seen}
def judge(seen, xs):
    assert seen == [xs.pop(), 1, 5]
    return {'x': seen[0]}
",
    );
    let run = bench.run(
        "datasets.d.function = 'bench.py:seeded'
        problems.p.evaluator.function = 'bench.py:judge'
        implementations.a = { function = 'bench.py:spoils', parameters.own = [5] }
        implementations.b = { function = 'bench.py:spoils', parameters.own = [5] }
        run = { seeds = 3, repetitions = 2, warmup = 1 }",
        0,
    );
    let mut met = column(&run.of("a"), "/metrics/x");
    assert_eq!(met, column(&run.of("b"), "/metrics/x"));
    met.dedup();
    assert_eq!(met.len(), 3);
}

#[test]
fn text_and_files_as_people_save_them_change_nothing() {
    let values = json!(["a/b,c", "$HOME; echo x", "{seed}", "é\n\"\\😀", ""]);
    let source = "
import sys
def make(): return {'größe': 1}
def echo(value, größe):
    sys.stdout.buffer.write(b'\\xff\\x1b[2J')
    return {'value': value}
def judge(value): return {'value': value}
";
    let manifest = format!(
        "name = 'text'
        datasets.'with spaces'.function = 'my códe.py:make'
        problems.'Ångström'.evaluator.function = 'my códe.py:judge'
        implementations.{} = {{ function = 'my códe.py:echo', grid.value = {values} }}
        run.repetitions = 1\n",
        "n".repeat(300)
    );
    let saved = |save: fn(&str) -> String| {
        let bench = Bench::new(Plugins::BuiltIn);
        bench.file("my códe.py", save(source));
        bench.file("metewand.toml", save(&manifest));
        let run = bench.finish(bench.start(&["run"]), 0);
        assert_eq!(json!(column(&run.rows, "/metrics/value")), values);
        assert!(!(run.output.stdout + &run.output.stderr).contains('\x1b'));
        ["/seed", "/dataset_digest", "/implementation"].map(|field| column(&run.rows, field))
    };
    let clean = saved(str::to_owned);
    assert_eq!(
        clean,
        saved(|text| format!("\u{feff}{}", text.trim_end().replace('\n', " \t\r\n")))
    );
}

#[test]
fn printing_does_not_disturb_the_stdio_transport() {
    let bench = bench_with(
        "print('imported')\ndef solve(): print('solving'); return {}\ndef judge(): return {'a': 1}",
    );
    let run = bench.run(
        &format!(
            "{ROLES}{}implementations.echo.program = ['echo']\nplugins.transport = 'stdio'",
            solvers(&["solve"])
        ),
        0,
    );
    assert_eq!(column(&run.rows, "/metrics/a"), [1; 2]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn functions_and_programs_run_in_the_sandbox() {
    let bench = bench_with(
        "def solve(xs): return {'a': xs}\ndef judge(a=None, stdout=None): return {'a': a or stdout.read_text()}",
    );
    let run = bench.run(
        &format!(
            "{ROLES}{}implementations.cat.program = ['cat', '{{dataset}}']
            plugins.launcher = 'sandbox'",
            solvers(&["solve"])
        ),
        0,
    );
    assert_eq!(column(&run.rows, "/metrics/a"), [json!("[0,1,2]"), json!([0, 1, 2])]);
}
