//! `--shard` and `merge`.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::builder::{
    Bench, Plugins, Running, assert_has, assert_mentions, column, files_below, sha256, text,
};

pub const MANIFEST: &str = "
    datasets.numbers.grid.n = [1, 2]
    implementations.a.grid.answer = [6, 7]
    implementations.b = {}
    run = { repetitions = 2, seeds = 2 }";

/// For `write_verbatim`: it sets neither `run.repetitions` nor `run.reuse`.
pub const DEFAULT_SETTINGS: &str = "
    name = 'test'
    datasets.numbers.command = ['./worker.py']
    problems.sum.evaluator.command = ['./worker.py']
    implementations.a.command = ['./worker.py']
    implementations.b.command = ['./worker.py']";

/// The rows of [`DEFAULT_SETTINGS`] must come from two parts that count as one run.
#[track_caller]
pub fn assert_five_repetitions_in_one_group(rows: &[Value]) {
    assert_eq!(column(rows, "/repetition"), [0, 1, 2, 3, 4].repeat(2));
    let distinct = |field: &str| rows.iter().map(|row| text(&row[field])).collect::<BTreeSet<_>>();
    assert_eq!((distinct("run_id").len(), distinct("run_group").len()), (2, 1));
}

/// What must not depend on where or when an attempt was made.
pub fn essence(rows: &[Value]) -> Vec<Vec<Value>> {
    let fields = "dataset_parameters dataset_digest implementation implementation_parameters seed seed_index repetition status metrics problem_contract_id";
    fields.split(' ').map(|field| column(rows, &format!("/{field}"))).collect()
}

fn shard(bench: &Bench, number: usize, of: usize) -> Vec<Value> {
    let dir = format!("shard-{number}");
    bench.start(&["run", "--shard", &format!("{number}/{of}"), "--output-dir", &dir]).wait(0);
    bench.export(&["--output-dir", &dir])
}

fn digests(bench: &Bench, dir: &str) -> Vec<String> {
    let database = |path: &&std::path::PathBuf| {
        path.extension().is_some_and(|extension| extension == "sqlite")
    };
    files_below(&bench.dir.join(dir)).iter().filter(database).map(|path| sha256(path)).collect()
}

#[test]
fn merged_shards_give_the_rows_of_one_run() {
    let bench = Bench::new(Plugins::BuiltIn);
    let whole = bench.run(MANIFEST, 0).rows;
    let shards = [1, 2, 3].map(|number| shard(&bench, number, 3));
    assert_eq!(shards.each_ref().map(Vec::len), [12, 6, 6]);
    assert_eq!(
        column(&shards[1], "/implementation"),
        ["a", "a", "a", "a", "b", "b"],
        "rivals were parted"
    );

    let merge = |dirs: &[&str]| bench.json(&[&["merge", "--output-dir", "all"], dirs].concat());
    assert_has(&merge(&["shard-3", "shard-1"])["counts"], json!({"planned": 24, "ok": 18}));
    assert_eq!(merge(&["shard-2", "shard-1"])["added"], 6);
    let merged = bench.export(&["--output-dir", "all"]);
    assert_eq!(essence(&merged), essence(&whole));

    assert_eq!(merge(&["shard-1", "shard-2", "shard-3", "all"])["added"], 0);
    assert_eq!(bench.export(&["--output-dir", "all"]), merged);
    assert_eq!(bench.json(&["status", "--output-dir", "all"])["state"], "finished");
    assert_mentions(
        &bench.start(&["run", "--output-dir", "all"]).wait(0).stderr,
        &["measured 0, reused 24"],
    );
}

#[test]
fn shards_make_five_repetitions_by_default_and_count_as_one_run() {
    const NOTE: &str = "come from different runs";
    let bench = Bench::new(Plugins::BuiltIn);
    bench.write_verbatim(DEFAULT_SETTINGS);
    (1..=2).for_each(|number| drop(shard(&bench, number, 2)));
    bench.json(&["merge", "shard-1", "shard-2"]);
    assert_five_repetitions_in_one_group(&bench.export(&[]));

    let merged = bench.start(&["run", "--reuse"]).wait(0);
    assert_mentions(&merged.stderr, &["measured 0, reused 10"]);
    assert!(!merged.stdout.contains(NOTE), "{}", merged.stdout);
    let extended = bench.start(&["run", "--reuse", "--set", "run.repetitions=6"]).wait(0);
    assert_mentions(&extended.stdout, &[NOTE]);
}

#[test]
fn more_shards_than_work_split_rounds_and_leave_some_empty() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.write("run.repetitions = 2");
    assert_eq!(
        [1, 2, 3].map(|number| column(&shard(&bench, number, 3), "/repetition")),
        [vec![json!(0)], vec![json!(1)], vec![]]
    );
    assert_has(
        &bench.json(&["merge", "shard-1", "shard-2", "shard-3"])["counts"],
        json!({"planned": 2, "ok": 2}),
    );
    assert_mentions(&bench.start(&["run", "--shard", "0/3"]).wait(2).stderr, &["from 1 to N"]);
}

#[test]
fn each_attempt_keeps_its_machine() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.write("run.repetitions = 2");
    let here = shard(&bench, 1, 2)[0]["machine"].clone();
    shard(&bench, 2, 2);
    bench.edit_store(
        "shard-2",
        "UPDATE runs SET record = json_set(record, '$.machine_kind', 'another')",
    );
    bench.json(&["merge", "shard-1", "shard-2"]);
    assert_eq!(column(&bench.export(&[]), "/machine"), [here, json!("another")]);
}

#[test]
fn the_later_version_of_a_benchmark_is_the_one_in_view() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.write("implementations.solver.parameters.answer = 6");
    shard(&bench, 1, 1);
    bench.run("implementations.solver.parameters.answer = 9", 0);
    assert_mentions(&bench.start(&["merge", "shard-1"]).wait(0).stderr, &["earlier version"]);
    assert_eq!(column(&bench.export(&[]), "/metrics/error"), [3]);
}

#[test]
fn another_benchmark_or_a_damaged_directory_is_refused_and_changes_nothing() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.write("name = 'other'");
    shard(&bench, 1, 4);
    bench.run("run.repetitions = 4", 0);
    (2..=4).for_each(|number| drop(shard(&bench, number, 4)));
    bench.edit_store("shard-3", "UPDATE payloads SET bytes = x'00'");
    let cut = bench.dir.join("shard-4/metewand.sqlite");
    fs::write(&cut, &fs::read(&cut).unwrap()[..10_000]).unwrap();

    let before = digests(&bench, ".metewand");
    for (dir, status, why) in [
        ("shard-1", 2, "`other`"),
        ("shard-3", 3, "damaged"),
        ("shard-4", 3, "damaged"),
        ("absent", 2, "no results"),
    ] {
        assert_mentions(
            &bench.start(&["merge", "shard-2", dir]).wait(status).stderr,
            &[dir, why, "nothing was changed"],
        );
        assert_eq!(digests(&bench, ".metewand"), before);
    }
}

#[test]
fn a_later_failure_replaces_an_earlier_success() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.run(
        "run.reuse_workers = false\nimplementations.solver.parameters.execute = ['', 'exit']",
        0,
    );
    bench.start(&["run", "--output-dir", "again"]).wait(1);
    bench.json(&["merge", "again"]);
    assert_eq!(column(&bench.export(&[]), "/failure"), ["crash"]);
}

#[test]
fn shards_that_were_passed_different_values_are_not_mixed() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.write("run.repetitions = 2\nimplementations.solver.pass_env = ['K']");
    for number in ["1", "2"] {
        let options = ["run", "--shard", &format!("{number}/2"), "--output-dir", number];
        Running::start(bench.metewand().args(options).env("K", number)).wait(0);
    }
    assert_mentions(
        &bench.start(&["merge", "1", "2"]).wait(0).stderr,
        &["1 is of an earlier version"],
    );
    assert_eq!(column(&bench.export(&[]), "/repetition"), [1]);
}

#[test]
fn clean_spares_what_a_merged_selection_put_out_of_view() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.run("implementations = { a = {}, b = {} }", 0);
    bench.write("implementations = { a = {}, b.parameters.answer = 7 }");
    bench.start(&["run", "-i", "b", "--output-dir", "b"]).wait(0);
    for (dir, from) in
        [("ab", &[".metewand", "b"][..]), ("ba", &["b", ".metewand"]), ("copy", &["ab"])]
    {
        bench.json(&[&["merge", "--output-dir", dir], from].concat());
        assert_eq!(bench.json(&["clean", "--output-dir", dir])["attempts_dropped"], 0, "{dir}");
    }
    bench.json(&["merge", "b"]);
    assert_eq!(bench.json(&["clean"])["attempts_dropped"], 0);
    assert_mentions(&bench.start(&["run"]).wait(0).stderr, &["measured 0, reused 2"]);
}
