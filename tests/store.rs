//! The output directory: what it records, and who may use it.

mod damage;
mod result_files;
mod shared_folders;
mod staleness;

use std::fs;

use rusqlite::Connection;
use serde_json::json;

use crate::builder::{
    Bench, Plugins, Running, assert_has, assert_mentions, both_ways, column, files_below,
    repository, sha256, text,
};

#[test]
fn a_result_is_stored_with_what_produced_it() {
    both_ways(|bench| {
        bench.file("helper.py", "STEP = 1");
        let run = bench.run("implementations.solver.sources = ['helper.py']", 0);
        let provenance = &bench.explain(&run.rows[0])["provenance"];
        assert_has(
            provenance,
            json!({"product_version": env!("CARGO_PKG_VERSION"), "git_commit": null}),
        );
        assert_mentions(&provenance["machine"].to_string(), &[std::env::consts::ARCH]);

        let [worker, helper] = ["worker.py", "helper.py"].map(|name| sha256(&bench.dir.join(name)));
        for (role, sources) in [
            ("dataset", json!({"worker.py": worker})),
            ("implementation", json!({"helper.py": helper, "worker.py": worker})),
            ("evaluator", json!({"worker.py": worker})),
        ] {
            let recorded = &provenance["workers"][role];
            assert_has(
                recorded,
                json!({"sdk": {"name": "scripted", "version": "1.2.3"}, "sources": sources}),
            );
            let plugins = recorded["plugins"].as_array().unwrap();
            assert_mentions(&json!(column(plugins, "/name")).to_string(), &["local", "pipe"]);
            assert!(plugins.iter().all(|plugin| !text(&plugin["version"]).is_empty()));
        }
    });
}

#[test]
#[ignore = "needs git"]
fn the_git_commit_is_recorded() {
    both_ways(|bench| {
        let git = |arguments: &str| {
            Running::start(bench.command("git").args(arguments.split(' '))).wait(0).stdout
        };
        bench.write("");
        git("init");
        git("add .");
        git("-c user.name=test -c user.email=test@example.invalid commit -m test");
        let run = bench.run("", 0);
        assert_eq!(
            bench.explain(&run.rows[0])["provenance"]["git_commit"],
            git("rev-parse HEAD").trim()
        );
    });
}

#[test]
fn the_store_is_a_sound_database_with_a_schema_version() {
    both_ways(|bench| {
        bench.run("", 0);
        let files = files_below(&bench.dir.join(".metewand"));
        let path = files
            .iter()
            .find(|file| fs::read(file).unwrap().starts_with(b"SQLite format 3"))
            .unwrap();
        let database = Connection::open(path).unwrap();
        let check: String =
            database.pragma_query_value(None, "integrity_check", |row| row.get(0)).unwrap();
        let version: i32 =
            database.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap();
        assert_eq!(check, "ok");
        assert!(version > 0);
    });
}

#[test]
fn during_a_run_others_may_read_but_not_write() {
    both_ways(|bench| {
        let manifest = "run = { repetitions = 3, reuse_workers = false }
            implementations.solver.parameters.execute = ['', 'wait']";
        let first = bench.run_until(manifest, "execute", 2);
        assert_has(&bench.json(&["status"])["counts"], json!({"planned": 3, "ok": 1}));
        assert_mentions(&bench.start(&["host", "run"]).wait(3).stderr, &["another run", "holds"]);
        bench.release();
        assert_eq!(column(&bench.finish(first, 0).rows, "/status"), ["ok"; 3]);
    });
}

#[test]
fn an_output_directory_that_cannot_be_made_stops_the_run_before_it_starts() {
    both_ways(|bench| {
        bench.write("");
        let output = bench.start(&["host", "run", "--output-dir", "worker.py/results"]).wait(3);
        assert_mentions(&output.stderr, &["worker.py/results"]);
        assert!(bench.journal().is_empty());
    });
}

#[test]
fn a_store_of_format_2_opens_whole() {
    let sample = |name| fs::read(repository().join("fixtures/store/format-2").join(name)).unwrap();
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(".metewand/metewand.sqlite", sample("store.sqlite"));
    let (rows, then) = (bench.export(&[]), String::from_utf8(sample("rows.jsonl")).unwrap());
    assert_eq!(rows.len(), then.lines().count());
    for (row, then) in rows.iter().zip(then.lines()) {
        assert_has(row, serde_json::from_str(then).unwrap());
        assert!(bench.explain(row)["provenance"]["workers"]["implementation"].is_object());
    }
    let curve = rows.iter().find(|row| row["implementation"] == "steps").unwrap();
    assert_mentions(&bench.explain_in_words(curve), &["stepping"]);
    let extract = ["extract", text(&curve["attempt_id"]), "--to", "result"];
    bench.start(&[&extract[..], &["--point", "0"]].concat()).wait(2);
    bench.start(&extract).wait(0);
    assert_eq!(fs::read(bench.dir.join("result/note.bin")).unwrap(), b"step 2");
    bench.start(&["report"]).wait(0);
}

#[test]
fn a_store_of_format_1_opens_whole() {
    let sample =
        |name| fs::read_to_string(repository().join("fixtures/store/format-1").join(name)).unwrap();
    let bench = Bench::new(Plugins::BuiltIn);
    bench.store_of_format_1();

    let (rows, then) = (bench.export(&[]), sample("rows.jsonl"));
    assert_eq!(rows.len(), then.lines().count());
    for (row, then) in rows.iter().zip(then.lines()) {
        assert_has(row, serde_json::from_str(then).unwrap());
        assert!(bench.explain(row)["provenance"]["workers"]["implementation"].is_object());
    }
    let exact = rows.iter().find(|row| row["implementation"] == "exact").unwrap();
    assert_mentions(&bench.explain_in_words(exact), &["summing"]);
    bench.start(&["extract", text(&exact["attempt_id"]), "--to", "result"]).wait(0);
    assert_eq!(fs::read(bench.dir.join("result/note.bin")).unwrap(), b"whole");
    bench.start(&["report"]).wait(0);

    assert_eq!(bench.run("", 0).rows.len(), 1);
    assert_eq!(bench.export(&["--run", "61fd5a2e2f968c8a"]).len(), 2);
}
