//! What a run does with the attempts of earlier ones, when the manifest says nothing of `reuse`.

use std::fs;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::builder::{Bench, Plugins, assert_has, assert_mentions, column, wait_until};

const MANIFEST: &str = "name = 'again'
datasets.d.command = ['./worker.py']
problems.p.evaluator.command = ['./worker.py']
run.repetitions = 3
run.reuse_workers = false
implementations.a.command = ['./worker.py']
";

fn bench(more: &str) -> Bench {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.write_verbatim(&format!("{MANIFEST}{more}"));
    bench
}

fn rows(bench: &Bench, options: &[&str]) -> Vec<Value> {
    bench.finish(bench.start(&[&["run"], options].concat()), 0).rows
}

/// The datasets and the executions so far.
fn work(bench: &Bench) -> [usize; 2] {
    ["materialize", "execute"].map(|method| bench.asked(method).len())
}

fn interrupt_at(bench: &Bench, options: &[&str], executions: usize) {
    let running = bench.start(&[&["run"], options].concat());
    wait_until("the execution", || bench.asked("execute").len() == executions);
    running.signal(Signal::SIGINT);
    running.wait(130);
}

#[test]
fn a_run_builds_materializes_and_measures_again_unless_it_is_asked_to_reuse() {
    let bench = bench("implementations.a.build = ['sh', '-c', 'echo >> \"$HOME/builds\"']");
    let builds = || fs::read(bench.home().join("builds")).unwrap().len();
    rows(&bench, &[]);
    assert_has(&bench.json(&["plan"]), json!({"to_run": 3, "reused": 0}));
    let second = rows(&bench, &[]);
    assert_eq!((work(&bench), builds()), ([2, 6], 2));
    for option in ["--reuse", "--set=run.reuse=true"] {
        assert_eq!(rows(&bench, &[option]), second);
    }
    assert_eq!((work(&bench), builds()), ([2, 6], 2));
    rows(&bench, &["--fresh", "--set=run.reuse=true"]);
    assert_eq!((work(&bench), builds()), ([3, 9], 3));
}

#[test]
fn a_changed_model_file_shows_by_default_and_under_reuse_if_it_is_among_the_inputs() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "bench.py",
        "import pathlib
def make(): return {}
def solve(): return {'read': ''.join(sorted(it.read_text() for it in pathlib.Path.home().glob('models/*')))}
def judge(read): return {'read': read}",
    );
    let manifest = "name = 'models'
        datasets.d.function = 'bench.py:make'
        problems.p.evaluator.function = 'bench.py:judge'
        implementations.a.function = 'bench.py:solve'
        run.repetitions = 1";
    bench.write_verbatim(manifest);
    let models = bench.home().join("models");
    fs::create_dir(&models).unwrap();
    let after = |name: &str, content: &str, options: &[&str]| {
        fs::write(models.join(name), content).unwrap();
        rows(&bench, options).remove(0)
    };
    for content in ["a", "b"] {
        assert_eq!(after("one.bin", content, &[])["metrics"]["read"], content);
    }

    bench.write_verbatim(&format!("{manifest}\nimplementations.a.inputs = ['~/models/*.bin']"));
    let tracked = after("one.bin", "c", &["--reuse"]);
    assert_eq!(after("notes.txt", "", &["--reuse"]), tracked);
    assert_eq!(after("one.bin", "d", &["--reuse"])["metrics"]["read"], "d");
    assert_eq!(after("two.bin", "e", &["--reuse"])["metrics"]["read"], "de");

    let typo = bench.start(&["run", "--set=implementations.a.inputs=['~/modls/*']"]).wait(2);
    assert_mentions(&typo.stderr, &["modls", "does not exist"]);
}

#[test]
fn costly_attempts_are_replaced_only_on_request() {
    let bench = bench("");
    let make_costly = || {
        let four_minutes_each =
            "UPDATE attempts SET record = json_set(record, '$.elapsed', 240000000000)";
        bench.edit_store(".metewand", four_minutes_each);
    };
    let first = rows(&bench, &[]);
    make_costly();
    let requests = bench.journal().len();
    let refusal = bench.start(&["run", "-i", "a*"]).wait(2).stderr;
    assert_mentions(
        &refusal,
        &["3 attempts", "12m", "run -i 'a*' --reuse\n", "run -i 'a*' --fresh"],
    );
    assert_eq!((bench.journal().len(), bench.export(&[])), (requests, first));

    // Two attempts took under ten minutes, and after a change `--reuse` would keep none.
    for option in
        ["--set=run.repetitions=2", "--fresh", "--set=run.reuse=false", "--set=run.seed=1"]
    {
        let before = work(&bench)[1];
        let measured = rows(&bench, &[option]).len();
        assert_eq!(work(&bench)[1], before + measured);
        make_costly();
    }
}

#[test]
fn the_same_command_finishes_an_interrupted_run_and_takes_nothing_from_the_one_before() {
    let bench = bench("implementations.a.parameters.execute = ['', '', '', '', 'wait']");
    let earlier = rows(&bench, &[]);
    interrupt_at(&bench, &[], 5);
    let finished = rows(&bench, &[]);
    assert_eq!(work(&bench), [2, 7]);
    let groups = column(&finished, "/run_group");
    assert_eq!(groups, [&finished[0]["run_id"]; 3].map(Value::clone));
    assert_ne!(finished[0]["run_id"], finished[1]["run_id"]);
    assert_ne!(groups[0], earlier[0]["run_group"]);
}

#[test]
fn an_interrupted_run_is_not_continued_by_another_command_or_with_other_sources() {
    for change in ["--fresh", "--set=run.timeout='1h'", "an edit"] {
        let bench = bench(
            "implementations.a.parameters.execute = ['', 'wait']\nimplementations.b = { command = ['./worker.py'], sources = ['notes'] }",
        );
        bench.file("notes", "");
        interrupt_at(&bench, &[], 4);
        bench.file("notes", if change == "an edit" { change } else { "" });
        rows(&bench, Vec::from_iter(change.starts_with('-').then_some(change)).as_slice());
        assert_eq!(work(&bench), [2, 10], "{change}");
    }
}

#[test]
fn shards_in_one_directory_share_a_dataset_until_one_of_them_runs_again() {
    let bench = bench("");
    for (shard, datasets) in [("1/2", 1), ("2/2", 1), ("1/2", 2), ("2/2", 2)] {
        rows(&bench, &["--shard", shard]);
        assert_eq!(work(&bench)[0], datasets, "{shard}");
    }
}
