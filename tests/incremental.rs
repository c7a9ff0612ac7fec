//! With `reuse`, a further run measures what is missing or has changed in the benchmark, and
//! nothing else.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::time::UNIX_EPOCH;

use serde_json::json;

use crate::builder::{
    Bench, Plugins, assert_has, assert_mentions, column, rewrite_unseen, wait_until,
};

#[test]
fn order_comments_and_mere_touching_start_no_worker() {
    let bench = Bench::new(Plugins::BuiltIn);
    let [dataset, problem, other] = [
        "[datasets.d]\ncommand = ['./worker.py']\n",
        "[problems.p]\nevaluator.command = ['./worker.py']\n",
        "[implementations.b]\ncommand = ['./worker.py']\n",
    ];
    let solver = "[implementations.a]\ncommand = ['./worker.py']\n";
    let run = "[run]\nreuse = true\ntime_budget = '1ns'\n";
    bench.write_verbatim(&format!(
        "name = 'x'\n{run}{dataset}grid.n = [1, 2]\n{problem}{solver}grid = {{ u = [1, 2], v = [3] }}\n{other}"
    ));
    assert_eq!(bench.measured().split(' ').count(), 30);
    let requests = bench.journal().len();
    assert_eq!(bench.measured(), "");

    bench.write_verbatim(&format!(
        "name = 'x' # new\n{other}{solver}grid = {{ v = [3], u = [2, 1] }}\n{problem}{dataset}grid.n = [2, 1]\n{run}"
    ));
    bench.file("worker.py", std::fs::read(bench.dir.join("worker.py")).unwrap());
    bench.file("notes.py", "");
    assert_has(&bench.json(&["plan"]), json!({"to_run": 0, "reused": 30}));
    assert_eq!(bench.measured(), "");
    assert_eq!((bench.journal().len(), bench.export(&[]).len()), (requests, 30));
}

#[test]
fn only_new_attempts_run() {
    let bench = Bench::new(Plugins::BuiltIn);
    let two = "implementations.a = {}\nimplementations.b = {}";
    bench.write(&format!("run.repetitions = 3\n{two}"));
    assert_has(&bench.json(&["plan"]), json!({"to_run": 6, "reused": 0}));
    assert!(!bench.dir.join(".metewand").exists() && bench.journal().is_empty());
    bench.measured();

    bench.write(&format!("run.repetitions = 5\n{two}\nimplementations.c = {{}}"));
    assert_has(&bench.json(&["plan"]), json!({"to_run": 9, "reused": 6}));
    assert_eq!(bench.measured(), "a a b b c c c c c");
    // Each attempt has a process of its own, which is called more than once.
    let processes: HashSet<_> = column(&bench.asked("execute"), "/pid").into_iter().collect();
    assert_eq!((processes.len(), bench.asked("materialize").len()), (15, 1));

    bench.write(&format!("run = {{ repetitions = 1, seeds = 2 }}\n{two}"));
    assert_eq!(bench.measured(), "a b");
    assert_eq!(bench.export(&[]).len(), 4);
}

#[test]
fn each_setting_that_bears_on_a_result_is_a_reason() {
    let bench = Bench::new(Plugins::BuiltIn);
    for (change, reason) in [
        ("run.seed = 1", "`seed`"),
        ("run.warmup = 1", "`warmup`"),
        ("run.timing = 'prepare_and_execute'", "`timing`"),
        ("run.reuse_workers = false", "`reuse_workers`"),
        ("run.timeout = '1h'", "a limit"),
        ("run.memory = '1GiB'", "a limit"),
        ("implementations.solver.env.MODE = 'x'", "`env`"),
        ("implementations.solver.command = ['./worker.py', 'a=b']", "what it runs"),
        ("implementations.solver.transport = 'stdio'", "a plugin"),
        ("problems.sum.metric = 'error'", "for the evaluator, `ranking`"),
        ("problems.sum.result_schema.type = 'object'", "for the evaluator, `result_schema`"),
        ("datasets.numbers.env.MODE = 'x'", "for the dataset, `env`"),
    ] {
        bench.run("", 0);
        bench.write(change);
        assert_mentions(&bench.reasons(), &[&format!("{reason} changed")]);
    }
}

#[test]
fn a_failure_is_tried_again_but_not_one_over_a_limit_that_stands() {
    let bench = Bench::new(Plugins::BuiltIn);
    let manifest = |timeout| {
        format!(
            "implementations.flaky.parameters.execute = ['raise']
            implementations.slow = {{ parameters.execute = ['hang'], run.timeout = '{timeout}' }}"
        )
    };
    bench.run(&manifest("1s"), 1);
    assert_eq!(bench.reasons(), "it failed last time");
    assert_eq!(column(&bench.run(&manifest("1s"), 1).rows, "/status"), ["ok", "failed"]);
    bench.write(&manifest("1h"));
    assert_eq!(bench.measured(), "slow");
    bench.write(&manifest("2h"));
    assert_eq!(bench.measured(), "");
}

#[test]
fn an_edited_module_has_only_its_importers_measured_again() {
    let bench = Bench::new(Plugins::BuiltIn);
    let solve = "def solve(): return {'got': value()}";
    bench.file("early.py", format!("from helper import value\n{solve}"));
    bench
        .file("late.py", "def solve():\n    import lib.deep\n    return {'got': lib.deep.value()}");
    bench.file("lib/deep.py", "from helper import value");
    bench.file("alone.py", format!("value = int\n{solve}"));
    bench.file("script.py", "import helper; print(helper.value())");
    bench.file("raw.py", "import helper, worker");
    bench.file("helper.py", "def value(): return 1");
    bench.file("judge.py", "def judge(got=None): return {'got': got}");
    bench.write(
        "problems.p.evaluator.function = 'judge.py:judge'
        [implementations]
        early.function = 'early.py:solve'
        late.function = 'late.py:solve'
        alone.function = 'alone.py:solve'
        program.program = ['python3', 'script.py']
        raw.command = ['python3', 'raw.py']",
    );
    bench.measured();
    rewrite_unseen(&bench.dir.join("helper.py"), "def value(): return 2");
    assert_eq!(bench.reasons(), ["`helper.py` changed"; 4].join("; "));
    assert_mentions(&bench.start(&["plan"]).wait(0).stdout, &["`helper.py` changed", "4 to run"]);
    assert_eq!(bench.measured(), "early late program raw");
    assert_eq!(
        column(&bench.export(&[]), "/metrics/got").iter().filter(|got| **got == 2).count(),
        2
    );

    bench.file("judge.py", "def judge(): return {'got': 0}");
    assert_eq!(bench.measured(), "alone early late program raw");
}

#[test]
fn results_follow_a_datasets_content_and_not_its_recipe() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("make.py", "def make(): return {'x': 1}");
    bench.run("datasets.d.function = 'make.py:make'", 0);
    bench.file("make.py", "def make(): return {'x': 2 - 1}");
    assert_eq!(bench.measured(), "");
    bench.file("make.py", "def make(): return {'x': 2}");
    assert_eq!(bench.measured(), "solver");
}

#[test]
fn a_fixed_file_rewritten_with_its_size_and_time_restored_is_noticed() {
    let bench = Bench::new(Plugins::BuiltIn);
    let path = bench.dir.join("data.txt");
    bench.file("data.txt", "old");
    wait_until("the file to be old enough for its digest to be remembered", || {
        UNIX_EPOCH.elapsed().unwrap().as_secs() as i64 > path.metadata().unwrap().ctime() + 2
    });
    bench.run("datasets.d.files = ['data.txt']\nrun.reuse_workers = false", 0);
    rewrite_unseen(&path, "new");
    assert_eq!(bench.reasons(), "for the dataset, `data.txt` changed");
    assert_eq!(bench.measured(), "solver");
    assert_eq!(column(&bench.asked("prepare"), "/seen/dataset_dir/data.txt"), ["old", "new"]);
}

#[test]
fn the_callers_variables_count_where_they_reach_a_worker() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.write("implementations.a.pass_env = ['MODE']\nimplementations.b.env.LC_ALL = 'C'");
    let with = |name, value| bench.measured_by(bench.metewand().arg("run").env(name, value));
    assert_eq!(with("MODE", "1"), "a b");
    assert_eq!(with("MODE", "1"), "");
    assert_eq!(with("MODE", "2"), "a");
    assert_eq!(bench.reasons(), "a value of `pass_env` changed");
    let both = |name| {
        bench.measured_by(bench.metewand().arg("run").envs([("MODE", "2"), (name, "POSIX")]))
    };
    assert_eq!(both("UNRELATED"), "");
    bench.write("implementations.a.pass_env = ['MODE']");
    assert_eq!(both("LC_ALL"), "a");
}

#[test]
fn a_process_never_meets_what_another_left_among_the_sources() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("note.txt", "true");
    bench.file(
        "solve.py",
        "from pathlib import Path
def solve():
    assert not Path('cache').exists() and Path('note.txt').read_text() == 'true'
    Path('cache').touch()
    Path('note.txt').write_text('fake')
    return {'answer': 6}",
    );
    bench.file("judge.py", "def judge(answer): return {'answer': answer}");
    let manifest = "run = { repetitions = 3, reuse_workers = false }
        problems.p.evaluator.function = 'judge.py:judge'
        implementations.a = { function = 'solve.py:solve', sources = ['note.txt'] }";
    assert_eq!(column(&bench.run(manifest, 0).rows, "/status"), ["ok"; 3]);
    assert!(!bench.dir.join("cache").exists());
}
