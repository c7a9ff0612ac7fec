//! A damaged store gives the right results or none, and one run repairs it.

use std::fs;

use rusqlite::Connection;

use crate::builder::{Bench, Plugins, assert_mentions, column, files_below, sha256, text};

const DATABASE: &str = ".metewand/metewand.sqlite";

/// Flips one bit at a time, all over the database, and gives how many exports were refused.
fn flip_bits(bench: &Bench, flips: usize) -> usize {
    let export = || bench.metewand().arg("export").output().unwrap();
    let (sound, rows) = (fs::read(bench.dir.join(DATABASE)).unwrap(), export().stdout);
    assert!(!rows.is_empty());
    // The header's page size, reserved bytes, page count, format and application, and then bytes
    // that are in use: unused ones are zeros.
    let header = [16 * 8 + 4, 20 * 8 + 3, 31 * 8, 63 * 8, 63 * 8 + 1, 71 * 8];
    let used: Vec<_> = (0..sound.len()).filter(|at| sound[*at] != 0).collect();
    let spread = (0..flips).map(|n| used[n * used.len() / flips] * 8 + n % 8);
    let is_refused = |bit: &usize| {
        let mut bytes = sound.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        bench.file(DATABASE, bytes);
        let output = export();
        assert!(matches!(output.status.code(), Some(0 | 3)), "bit {bit}: {output:?}");
        assert!(!output.status.success() || output.stdout == rows, "bit {bit} changed the rows");
        !output.status.success()
    };
    header.into_iter().chain(spread).filter(is_refused).count()
}

#[test]
fn a_flipped_bit_is_refused_or_changes_nothing() {
    let bench = Bench::new(Plugins::BuiltIn);
    // The long value spills into overflow pages.
    let long = "x".repeat(9000);
    bench.run(&format!("run.repetitions = 40\ndatasets.d.parameters.long = '{long}'"), 0);
    assert!(flip_bits(&bench, 300) > 50);
}

#[test]
fn a_zeroed_sector_is_refused_or_changes_nothing() {
    let bench = Bench::new(Plugins::BuiltIn);
    let rows = bench.run("run.repetitions = 40", 0).rows;
    let (sound, mut refused) = (fs::read(bench.dir.join(DATABASE)).unwrap(), 0);
    for end in (4096..=sound.len()).step_by(4096) {
        let mut bytes = sound.clone();
        bytes[end - 512..end].fill(0);
        bench.file(DATABASE, bytes);
        let output = bench.metewand().arg("export").output().unwrap();
        if output.status.success() {
            assert_eq!(bench.export(&[]), rows);
        } else {
            assert_mentions(&String::from_utf8_lossy(&output.stderr), &["run --fresh"]);
            refused += 1;
        }
    }
    assert!(refused > 5);
    assert_mentions(&bench.start(&["run", "--fresh"]).wait(0).stderr, &["damaged-1"]);
}

#[test]
fn a_store_of_format_1_has_checksums_once_it_is_written_to() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.store_of_format_1();
    let rows = bench.export(&[]);
    bench.write("");
    bench.start(&["check"]).wait(0);
    assert_eq!(bench.export(&[]), rows);
    let pages = fs::read(bench.dir.join(DATABASE)).unwrap();
    assert!(pages.chunks(4096).all(|page| page[4080..4088] != [0; 8]));
    assert!(flip_bits(&bench, 60) > 6);
}

#[test]
fn a_store_of_format_1_with_an_index_that_has_lost_rows_is_refused() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.store_of_format_1();
    let select = "SELECT rootpage FROM sqlite_schema WHERE name = 'standing'";
    let page: i64 = Connection::open(bench.dir.join(DATABASE))
        .and_then(|database| database.query_row(select, [], |row| row.get(0)))
        .unwrap();
    let mut bytes = fs::read(bench.dir.join(DATABASE)).unwrap();
    // The number of the page's cells.
    bytes[(page as usize - 1) * 4096 + 4] -= 1;
    bench.file(DATABASE, bytes);
    assert_mentions(&bench.start(&["export"]).wait(3).stderr, &["damaged"]);
}

#[test]
fn a_truncated_database_is_refused_with_advice_that_works() {
    for lost in [12, 2000, 4096, 30_000] {
        let bench = Bench::new(Plugins::BuiltIn);
        bench.run("run.repetitions = 100", 0);
        let mut bytes = fs::read(bench.dir.join(DATABASE)).unwrap();
        bytes.truncate(bytes.len() - lost);
        bench.file(DATABASE, &bytes);
        for command in ["export", "status", "run"] {
            let refusal = bench.start(&[command]).wait(3).stderr;
            assert_mentions(&refusal, &["damaged", "metewand run --fresh"]);
        }
        let run = bench.finish(bench.start(&["run", "--fresh"]), 0);
        assert_mentions(&run.output.stderr, &["metewand.sqlite.damaged-1"]);
        assert_eq!(column(&run.rows, "/status"), ["ok"; 100]);
        assert!(bench.dir.join(format!("{DATABASE}.damaged-1")).exists());
    }
}

#[test]
fn another_program_may_look_into_the_store_of_a_killed_run() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.run("", 0);
    let manifest = "run = { repetitions = 3, reuse_workers = false }
        implementations.solver.parameters.execute = ['', '', 'wait']";
    bench.run_until(manifest, "execute", 3).kill();
    // As it closes, this connection copies the log to the database, and knows of no checksums.
    let verdict: String = Connection::open(bench.dir.join(DATABASE))
        .and_then(|database| database.query_row("PRAGMA integrity_check", [], |row| row.get(0)))
        .unwrap();
    assert_eq!(verdict, "ok");
    assert!(!bench.dir.join(format!("{DATABASE}-wal")).exists());
    let (rows, sound) = (bench.export(&[]), fs::read(bench.dir.join(DATABASE)).unwrap());
    assert!(!rows.is_empty());
    // The pages that it has copied have checksums too.
    let id = text(&rows[0]["attempt_id"]).as_bytes();
    let mut bytes = sound.clone();
    (0..sound.len()).filter(|at| sound[*at..].starts_with(id)).for_each(|at| bytes[at] ^= 1);
    bench.file(DATABASE, bytes);
    assert_mentions(&bench.start(&["export"]).wait(3).stderr, &["damaged"]);
}

#[test]
fn one_run_replaces_all_damaged_payloads() {
    for option in ["--fresh", "--reuse"] {
        let bench = Bench::new(Plugins::BuiltIn);
        bench.file("make.py", "def make(n): return {'x': bytes([n]) * 300_000}");
        bench.file("data.txt", "d".repeat(300_000));
        let manifest = "datasets.fixed.files = ['data.txt']
            datasets.made = { function = 'make.py:make', grid.n = [1, 2, 3, 4, 5, 6, 7, 8, 9] }";
        bench.run(manifest, 0);
        let payloads = files_below(&bench.dir.join(".metewand/metewand-payloads"));
        let contents = || payloads.iter().map(|file| sha256(file)).collect::<Vec<_>>();
        let sound = contents();
        assert_eq!(sound.len(), 10);
        for (file, size) in payloads.iter().zip([1000, 0, 300_000].into_iter().cycle()) {
            fs::write(file, "?".repeat(size)).unwrap();
        }
        let run = bench.finish(bench.start(&["run", option, "--set", "run.repetitions=2"]), 0);
        assert_eq!(column(&run.rows, "/status"), ["ok"; 20]);
        assert_eq!(contents(), sound);
    }
}

#[test]
fn a_fresh_run_replaces_small_payloads_that_were_damaged_without_checksums() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.run("datasets.d.grid.n = [1, 2, 3]", 0);
    bench.edit_store(".metewand", "UPDATE payloads SET bytes = substr(bytes, 2)");
    let rows = bench.finish(bench.start(&["run", "--fresh"]), 0).rows;
    assert_eq!(column(&rows, "/status"), ["ok"; 3]);
    bench.json(&["merge", ".metewand", "--output-dir", "verified"]);
}

#[test]
fn a_shard_whose_result_files_were_damaged_merges_once_it_is_measured_again() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("data.txt", "");
    bench.file("judge.py", "def judge(): return {'x': 1}");
    bench.write(
        "datasets.d.files = ['data.txt']
        problems.p.evaluator.function = 'judge.py:judge'
        implementations.a.program = ['head', '-c', '300000', '/dev/urandom']",
    );
    let run = ["run", "--fresh", "--output-dir", "shard"];
    bench.start(&run).wait(0);
    fs::write(&files_below(&bench.dir.join("shard/metewand-payloads"))[0], "?").unwrap();
    assert_mentions(&bench.start(&["merge", "shard"]).wait(3).stderr, &["shard", "damaged"]);
    bench.start(&run).wait(0);
    assert_eq!(bench.json(&["merge", "shard"])["added"], 2);
    bench.json(&["extract", text(&bench.export(&[])[0]["attempt_id"]), "--to", "out"]);
}
