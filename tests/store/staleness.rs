//! Results say when they are older than the sources, and what they leave out.

use std::fs;

use serde_json::json;

use crate::builder::{Bench, Plugins, assert_mentions, text};

const MARK: &str = "older than the sources";
const MANIFEST: &str = "
    datasets.made.function = 'make.py:make'
    datasets.fixed.files = ['data/*']
    problems.p = { evaluator.function = 'judge.py:judge', derive.function = 'derive.py:derive' }
    implementations.a.function = 'solve.py:solve'
    implementations.b.function = 'solve.py:solve'";

fn measured() -> Bench {
    let bench = Bench::new(Plugins::BuiltIn);
    for name in ["make", "judge", "derive", "solve"] {
        bench.file(&format!("{name}.py"), format!("def {name}(): return {{'{name}': 1}}"));
    }
    ["data/a", "data/b"].iter().for_each(|name| bench.file(name, "1"));
    bench.run(MANIFEST, 0);
    bench
}

fn append(bench: &Bench, name: &str, more: &str) {
    bench.file(name, fs::read_to_string(bench.dir.join(name)).unwrap_or_default() + more);
}

#[test]
fn every_view_of_the_results_is_marked_after_an_edit() {
    let bench = measured();
    let views = || {
        let output = |command: &[&str]| bench.metewand().args(command).output().unwrap();
        output(&["report"]);
        [
            output(&["status"]).stdout,
            output(&["export"]).stderr,
            output(&["export", "--format", "markdown"]).stdout,
            output(&["export", "--format", "latex"]).stdout,
            output(&["report"]).stderr,
            fs::read(bench.dir.join("report.html")).unwrap(),
            output(&["compare", "--baseline", "a"]).stdout,
            output(&["compare", ".metewand", ".", "--format", "markdown"]).stdout,
        ]
        .map(|view| String::from_utf8(view).unwrap().replace('\n', " ").contains(MARK))
    };
    assert_eq!(views(), [false; 8]);
    append(&bench, "solve.py", &format!("\nopen({:?}, 'w')", bench.dir.join("ran")));
    assert_eq!(views(), [true; 8]);
    assert!(!bench.dir.join("ran").exists());
    bench.run(MANIFEST, 0);
    assert_eq!(views(), [false; 8]);
}

#[test]
fn each_kind_of_source_is_named_until_the_next_run() {
    let bench = measured();
    let changed = || bench.json(&["status"])["changed_sources"].clone();
    append(&bench, "metewand.toml", "# A comment.");
    bench.file("data/a", "1");
    assert_eq!(changed(), json!([]));
    bench.json(&["clean"]);

    // The edits leave the datasets' content, and so their results, as they are.
    ["make.py", "derive.py", "judge.py"].iter().for_each(|name| append(&bench, name, "\n"));
    assert_eq!(changed(), json!(["derive.py", "judge.py", "make.py"]));
    bench.run(MANIFEST, 0);
    append(&bench, "make.py", "\n");
    bench.run(MANIFEST, 0);
    assert_eq!(changed(), json!([]));

    ["data/a", "data/c"].iter().for_each(|name| append(&bench, name, "2"));
    fs::remove_file(bench.dir.join("data/b")).unwrap();
    bench.write(&format!("{MANIFEST}\nrun.seed = 1"));
    assert_eq!(changed(), json!(["data/a", "data/b", "data/c", "metewand.toml"]));
}

#[test]
fn a_copied_benchmark_is_held_against_its_own_sources() {
    let bench = measured();
    bench.start(&["run", "--output-dir", "out/results"]).wait(0);
    let copy = bench.home().join("copy");
    assert!(bench.command("cp").arg("-r").args([&bench.dir, &copy]).status().unwrap().success());
    append(&bench, "judge.py", "\n");
    fs::write(copy.join("solve.py"), "").unwrap();
    for dir in [".metewand", "out/results"] {
        let status = bench.json(&["status", "--output-dir", copy.join(dir).to_str().unwrap()]);
        assert_eq!(status["changed_sources"], json!(["solve.py"]));
    }
}

#[test]
fn a_new_file_that_matches_the_sources_of_a_measured_worker_is_named() {
    let bench = measured();
    bench.file("lib/a.txt", "");
    bench.write(&format!("{MANIFEST}\nimplementations.b.sources = ['lib/*.txt']"));
    for (measured, changed) in [("a", json!([])), ("b", json!(["lib/new-b.txt"]))] {
        bench.start(&["run", "-i", measured, "--output-dir", measured]).wait(0);
        bench.file(&format!("lib/new-{measured}.txt"), "");
        assert_eq!(bench.json(&["status", "--output-dir", measured])["changed_sources"], changed);
    }
}

#[test]
fn export_says_what_a_smaller_grid_leaves_out_and_how_to_get_it() {
    let bench = Bench::new(Plugins::BuiltIn);
    let manifest = "run = { repetitions = 2, reuse = false }
        implementations.solver.grid.block = [1, 2, 3]";
    let remark = || bench.start(&["export"]).wait(0).stderr;
    bench.run(manifest, 0);
    // The attempts of the earlier source are replaced, not left out.
    append(&bench, "worker.py", "\n");
    let whole = bench.run(manifest, 0).rows;
    assert_eq!(remark(), "");

    bench.start(&["run", "--set", "implementations.solver.grid.block=[1]"]).wait(0);
    let id = text(&whole[0]["run_id"]);
    assert_mentions(
        &remark(),
        &["leaves out 4 stored attempts", &format!("--run {id}"), "--reuse"],
    );
    assert!(!remark().contains(MARK));
    bench.start(&["report"]).wait(0);
    let page = fs::read_to_string(bench.dir.join("report.html")).unwrap();
    assert!(page.contains("leaves out 4 stored attempts"));
    assert_eq!(bench.export(&["--run", id]), whole);

    bench.start(&["run", "--reuse", "--set", "run.repetitions=1"]).wait(0);
    assert_mentions(&remark(), &["leaves out 3 stored attempts"]);
    let rows = bench.finish(bench.start(&["run", "--reuse"]), 0).rows;
    assert_eq!((&rows[2..], remark().as_str()), (&whole[2..], ""));
}
