//! Which result files the store keeps, and what `clean` frees.

use std::fs;

use serde_json::{Value, json};

use crate::builder::{Bench, Plugins, assert_has, assert_mentions, column, files_below, text};

/// A curve of six different results of `size` bytes each, whatever its seed.
fn curves(bench: &Bench, size: usize, settings: &str) -> String {
    bench.file(
        "bench.py",
        "import os
def solve(size):
    for step in range(6):
        yield {'x': bytes([step]) + os.urandom(size)}
def judge(x): return {'step': x[0]}",
    );
    bench.file("data.txt", "");
    format!(
        "datasets.d.files = ['data.txt']
        problems.p.evaluator.function = 'bench.py:judge'
        implementations.a = {{ function = 'bench.py:solve', parameters.size = {size} }}
        {settings}"
    )
}

fn store_size(bench: &Bench) -> usize {
    let files = files_below(&bench.dir.join(".metewand"));
    files.iter().map(|file| fs::metadata(file).unwrap().len() as usize).sum()
}

/// The step whose result `extract` writes for a point, or its refusal.
fn extract(bench: &Bench, row: &Value, point: usize) -> Result<u8, String> {
    let to = tempfile::tempdir().unwrap();
    let mut command = bench.metewand();
    command.args(["extract", text(&row["attempt_id"]), "--point", &point.to_string(), "--to"]);
    let output = command.arg(to.path()).output().unwrap();
    match output.status.code() {
        Some(0) => Ok(fs::read(to.path().join("x.bin")).unwrap()[0]),
        Some(2) => Err(String::from_utf8(output.stderr).unwrap()),
        _ => panic!("{output:?}"),
    }
}

#[test]
fn a_curve_keeps_the_files_of_its_last_point() {
    // Results that are rows of the database, and results that are files.
    for size in [200_000, 1_000_000] {
        let bench = Bench::new(Plugins::BuiltIn);
        let rows = bench.run(&curves(&bench, size, "run.repetitions = 3"), 0).rows;
        assert_eq!(rows.len(), 18);
        assert!(store_size(&bench) < 4 * size, "{}", store_size(&bench));
        rows.iter().step_by(6).for_each(|row| assert_eq!(extract(&bench, row, 5), Ok(5)));
        let refusal = extract(&bench, &rows[0], 4).unwrap_err();
        assert_mentions(&refusal, &["point 4", "keep_results = \"last\"", "\"all\""]);
        bench.json(&["merge", ".metewand", "--output-dir", "merged"]);
    }
}

#[test]
fn a_curve_that_fails_keeps_the_files_of_the_last_point_that_was_judged() {
    let bench = Bench::new(Plugins::BuiltIn);
    let manifest = curves(&bench, 300_000, "");
    let source = fs::read_to_string(bench.dir.join("bench.py")).unwrap();
    bench.file("bench.py", source.replace("x[0]}", "1 / (x[0] - 3)}"));
    let rows = bench.run(&manifest, 1).rows;
    assert_eq!(extract(&bench, &rows[0], 2), Ok(2));
    assert_eq!(files_below(&bench.dir.join(".metewand/metewand-payloads")).len(), 1);
}

#[test]
fn reuse_measures_again_only_for_files_that_were_not_kept() {
    let bench = Bench::new(Plugins::BuiltIn);
    let run =
        |keep| bench.run(&curves(&bench, 300_000, &format!("run.keep_results = '{keep}'")), 0).rows;
    let none = run("none");
    assert!(store_size(&bench) < 300_000);
    assert_mentions(&extract(&bench, &none[0], 5).unwrap_err(), &["keep_results = \"none\""]);
    assert_eq!(run("none"), none);

    let last = run("last");
    assert_eq!(extract(&bench, &last[0], 5), Ok(5));
    bench.write(&curves(&bench, 300_000, "run.keep_results = 'all'"));
    assert_mentions(&bench.start(&["plan"]).wait(0).stdout, &["keep_results"]);
    let all = run("all");
    assert_eq!(extract(&bench, &all[0], 0), Ok(0));
    assert_eq!(run("none"), all);
    // The further calls of a process leave no files. One is of the attempt that `all` replaced.
    assert_eq!(files_below(&bench.dir.join(".metewand/metewand-payloads")).len(), 6 + 1);
}

#[test]
fn clean_shrinks_a_store_to_what_keep_results_asks_for() {
    for size in [200_000, 1_000_000] {
        let bench = Bench::new(Plugins::BuiltIn);
        bench.write(&curves(&bench, size, ""));
        bench.start(&["run", "--set", "run.keep_results='all'"]).wait(0);
        bench.json(&["clean"]);
        let rows = bench.export(&[]);
        assert_eq!(extract(&bench, &rows[0], 0), Ok(0));

        assert_eq!(bench.run(&curves(&bench, size, ""), 0).rows, rows);
        bench.json(&["clean"]);
        assert!(store_size(&bench) < 2 * size);
        assert_eq!(extract(&bench, &rows[0], 5), Ok(5));
        assert_mentions(&extract(&bench, &rows[0], 0).unwrap_err(), &["keep_results"]);

        bench.write(&curves(&bench, size, "run.keep_results = 'none'"));
        bench.json(&["clean"]);
        assert!(store_size(&bench) < size);
        assert_eq!(bench.export(&[]), rows);
        assert_has(&bench.json(&["status"]), json!({"changed_sources": []}));
    }
}

#[test]
fn clean_drops_no_file_of_a_current_result_if_the_manifest_has_a_mistake() {
    let bench = Bench::new(Plugins::BuiltIn);
    let rows = bench.run(&curves(&bench, 10, "run.keep_results = 'all'"), 0).rows;
    for typo in ["run.keep_results = 'al'", "run.keep_result = 'all'"] {
        bench.write(&curves(&bench, 10, typo));
        assert_mentions(&bench.start(&["clean"]).wait(0).stderr, &["mistakes"]);
        assert_eq!(extract(&bench, &rows[0], 0), Ok(0));
    }
}

#[test]
fn merging_a_backup_restores_the_files_that_clean_dropped() {
    let bench = Bench::new(Plugins::BuiltIn);
    let rows = bench.run(&curves(&bench, 300_000, "run.keep_results = 'all'"), 0).rows;
    bench.json(&["merge", ".metewand", "--output-dir", "backup"]);
    bench.write(&curves(&bench, 300_000, ""));
    bench.json(&["clean"]);
    assert!(extract(&bench, &rows[0], 0).is_err());
    bench.json(&["merge", ".metewand", "--output-dir", "backup"]);
    bench.json(&["merge", "backup"]);
    assert_eq!(extract(&bench, &rows[0], 0), Ok(0));
}

#[test]
fn keep_results_is_in_the_schema_and_a_wrong_value_is_refused() {
    let bench = Bench::new(Plugins::BuiltIn);
    assert_mentions(&bench.start(&["schema"]).wait(0).stdout, &["keep_results"]);
    bench.write("run.keep_results = 'first'");
    assert_mentions(&bench.start(&["run"]).wait(2).stderr, &["metewand.toml:", "first", "last"]);
}

#[test]
fn clean_after_an_unfinished_run_spares_the_run_that_it_was_replacing_and_lets_it_continue() {
    let bench = Bench::new(Plugins::BuiltIn);
    let manifest = "run = { repetitions = 3, reuse_workers = false, reuse = false }
        datasets.made = {}
        implementations.solver.parameters.execute = ['', '', '', '', '', '', '', 'wait']";
    bench.run(manifest, 0);
    let complete = bench.run(manifest, 0).rows;
    let running = bench.run_until(manifest, "execute", 8);
    assert_mentions(&bench.start(&["clean"]).wait(3).stderr, &["another run"]);
    running.kill();
    let before = bench.export(&[]);
    assert_has(&bench.json(&["clean"]), json!({"attempts_dropped": 3, "is_complete": false}));
    assert_eq!(bench.export(&[]), before);
    assert_eq!(bench.export(&["--run", text(&complete[0]["run_id"])]), complete);

    bench.release();
    let rows = bench.finish(bench.start(&["run"]), 0).rows;
    assert_eq!((rows.len(), &rows[..1]), (3, &before[..]));
    assert_eq!(bench.asked("materialize").len(), 3);
}

#[test]
#[ignore = "needs `unshare -rm`, to mount a small disk"]
fn clean_makes_room_on_a_full_disk() {
    // The room is taken by rows of the database, or by files.
    for size in [60_000, 300_000] {
        let bench = Bench::new(Plugins::BuiltIn);
        let repetitions = 900_000 / size;
        let settings = format!(
            "run = {{ repetitions = {repetitions}, keep_results = 'all', reuse_workers = false }}"
        );
        bench.write(&curves(&bench, size, &settings));
        let run = bench.on_small_disk(
            "$0 run --output-dir small/out 2> complaint || echo status $?
            cat /dev/zero > small/ballast || true
            $0 export --output-dir small/out > before
            sed -i s/all/last/ metewand.toml
            $0 clean --output-dir small/out 2> said
            ! grep 'no room to compact' said || {
                test ! -L small/out/metewand.sqlite
                $0 export --output-dir small/out | cmp before
                mount -o remount,size=5500k small
                $0 clean --output-dir small/out
                mount -o remount,size=4m small
            }
            $0 export --output-dir small/out | cmp before
            test -s before
            test -z \"$(ls $TMPDIR)\"
            head -c 1000000 /dev/zero > small/room
            rm small/room small/ballast
            $0 run --output-dir small/out
            mv small/out .metewand",
        );
        assert_mentions(&run.output.stdout, &["status 3", "attempts and freed"]);
        assert_eq!(run.output.stdout.contains("no room to compact"), size == 60_000);
        assert_eq!(column(&run.rows, "/status"), vec!["ok"; 6 * repetitions]);
        assert_eq!(extract(&bench, &run.rows[0], 5), Ok(5));
    }
}
