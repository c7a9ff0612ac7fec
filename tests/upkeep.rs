//! Earlier runs, result files, cleaning, and stores that are damaged or out of reach.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::builder::{
    Bench, Plugins, assert_has, assert_mentions, column, files_below, sha256, text,
};

#[test]
fn fresh_measures_again_and_keeps_the_earlier_run() {
    let bench = Bench::new(Plugins::BuiltIn);
    let first = bench.run("implementations.a = {}\nimplementations.b = {}", 0).rows;
    assert_has(&bench.json(&["plan", "--fresh"]), json!({"to_run": 2}));
    assert_eq!(bench.measured_by(bench.metewand().args(["run", "--fresh", "-i", "a"])), "a");
    assert_eq!((bench.export(&[]).len(), bench.asked("materialize").len()), (2, 2));

    let runs = bench.json(&["runs"]);
    assert_eq!(column(runs["runs"].as_array().unwrap(), "/measured"), [2, 1]);
    let id = text(&first[0]["run_id"]);
    assert_mentions(&bench.start(&["runs"]).wait(0).stdout, &[id]);
    assert_eq!(bench.export(&["--run", &id[..8]]), first);
    assert_mentions(&bench.start(&["status", "--run", "none"]).wait(2).stderr, &["metewand runs"]);
    bench.start(&["clean", "--run", id]).wait(2);
    assert_eq!(bench.export(&["--run", id]), first);
}

#[test]
fn extract_gives_a_results_files_and_overwrites_nothing() {
    let bench = Bench::new(Plugins::BuiltIn);
    let rows = bench.run("", 0).rows;
    let extract = ["extract", text(&rows[0]["attempt_id"]), "--to", "out"];
    bench.file("out/nested/b.bin", "mine");
    assert_mentions(&bench.start(&extract).wait(2).stderr, &["b.bin", "already exists"]);
    assert_eq!(files_below(&bench.dir.join("out")).len(), 1);

    fs::remove_file(bench.dir.join("out/nested/b.bin")).unwrap();
    bench.start(&[&extract[..], &["--point", "1"]].concat()).wait(2);
    assert_eq!(bench.json(&extract)["written"].as_array().unwrap().len(), 3);
    assert_eq!(fs::read(bench.dir.join("out/nested/b.bin")).unwrap(), b"payload");
}

#[test]
fn clean_drops_only_what_no_current_result_needs() {
    let bench = Bench::new(Plugins::BuiltIn);
    let theirs = [".gitignore", "notes.txt", "metewand-payloads/notes.txt"];
    theirs.iter().for_each(|name| bench.file(&format!(".metewand/{name}"), "mine"));
    for content in ["a", "b"] {
        bench.file("data.txt", content.repeat(300_000));
        bench.run("datasets.d.files = ['data.txt']\ndatasets.made = {}", 0);
    }
    let (rows, requests) = (bench.export(&[]), bench.journal().len());
    assert_eq!(bench.json(&["clean"])["attempts_dropped"], 1);

    let payloads = files_below(&bench.dir.join(".metewand/metewand-payloads"));
    assert_eq!(payloads.len(), 2);
    assert_eq!((bench.measured().as_str(), bench.journal().len()), ("", requests));
    assert_eq!(bench.export(&[]), rows);
    bench.explain(&rows[0]);
    bench.json(&["extract", text(&rows[0]["attempt_id"]), "--to", "out"]);
    for name in theirs {
        assert_eq!(fs::read(bench.dir.join(".metewand").join(name)).unwrap(), b"mine");
    }
}

#[test]
fn a_damaged_payload_reaches_no_worker_and_is_replaced() {
    for size in [10, 300_000] {
        let bench = Bench::new(Plugins::BuiltIn);
        let [good, bad] = ["a", "b"].map(|byte| byte.repeat(size));
        bench.file("make.py", format!("def make(): return {{'x': b'a' * {size}}}"));
        let manifest = "datasets.d.function = 'make.py:make'\nrun.reuse_workers = false";
        bench.run(manifest, 0);
        if size == 10 {
            let update = format!(
                "UPDATE payloads SET bytes = CAST('{bad}' AS BLOB) WHERE bytes = CAST('{good}' AS BLOB)"
            );
            bench.edit_store(".metewand", &update);
        } else {
            fs::write(&files_below(&bench.dir.join(".metewand/metewand-payloads"))[0], bad)
                .unwrap();
        }
        bench.write(&format!("{manifest}\nrun.repetitions = 2"));
        // A row has no stamp that would show the damage before it is read.
        if size == 10 {
            assert_mentions(&bench.start(&["run"]).wait(3).stderr, &["damaged", "again"]);
        }
        assert_eq!(bench.measured(), "solver");
        assert!(column(&bench.asked("prepare"), "/seen/dataset_dir/x.bin") == [&*good; 2]);
    }
}

#[test]
fn a_newer_or_foreign_database_is_refused_and_left_alone() {
    for (pragma, words) in
        [("user_version", "a newer Metewand"), ("application_id", "another program")]
    {
        let bench = Bench::new(Plugins::BuiltIn);
        bench.run("", 0);
        bench.edit_store(".metewand", &format!("PRAGMA {pragma} = 999"));
        let digest = || sha256(&bench.dir.join(".metewand/metewand.sqlite"));
        let before = digest();
        for command in ["run", "plan", "status", "clean"] {
            assert_mentions(&bench.start(&[command]).wait(3).stderr, &[words]);
        }
        assert_eq!(digest(), before);
    }
}

/// Root may write in any case, so it is the run as an ordinary user that puts this to the test.
#[test]
fn a_store_can_be_read_without_the_right_to_write() {
    let bench = Bench::new(Plugins::BuiltIn);
    let (rows, store) = (bench.run("", 0).rows, bench.dir.join(".metewand"));
    let files = files_below(&store);
    let allow = |path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    files.iter().for_each(|file| allow(file, 0o444));
    for mode in [0o555, 0o755] {
        allow(&store, mode);
        assert_eq!(bench.export(&[]), rows);
        assert_has(&bench.json(&["plan"]), json!({"reused": 1}));
        bench.json(&["extract", text(&rows[0]["attempt_id"]), "--to", &mode.to_string()]);
        assert_eq!(files_below(&store), files);
    }
}

#[test]
#[ignore = "needs `unshare -rm`, to mount a small disk"]
fn a_full_disk_stops_the_run_which_resumes_when_there_is_room() {
    let (store, scratch) = ("$0 run --output-dir small/out", "TMPDIR=$PWD/small $0 run");
    // The disk is full from the start, or fills up with small results, or with a large one.
    for (run, room, size) in [
        (store, 0, 10),
        (store, 600_000, 100_000),
        (store, 600_000, 400_000),
        (scratch, 0, 10),
        (scratch, 200_000, 400_000),
    ] {
        let bench = Bench::new(Plugins::BuiltIn);
        bench.file("data.txt", "");
        bench.file("judge.py", "def judge(): return {'x': 1}");
        bench.write(&format!(
            "run.repetitions = 6
            datasets.d.files = ['data.txt']
            problems.p.evaluator.function = 'judge.py:judge'
            implementations.a.program = ['head', '-c', '{size}', '/dev/urandom']"
        ));
        let run = bench.on_small_disk(&format!(
            "head -c {} /dev/zero > small/ballast
                {run} 2> complaint || echo status $?
                rm small/ballast
                {run}
                test ! -d small/out || mv small/out .metewand
                test -z \"$(ls small)\"",
            (4 << 20) - room
        ));
        let complaint = fs::read_to_string(bench.dir.join("complaint")).unwrap();
        eprintln!("{room} bytes of room for results of {size}: {complaint}");
        assert_mentions(&run.output.stdout, &["status 3"]);
        assert_mentions(&complaint, &["is full", "Make room"]);
        assert_eq!(column(&run.rows, "/status"), ["ok"; 6]);
    }
}
