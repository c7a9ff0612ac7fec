//! `build` in the manifest.

use std::fs;

use serde_json::json;

use crate::builder::{Bench, assert_has, assert_mentions, both_ways, column, text};

/// Makes `out/solver` from `worker.py`, and counts its own runs.
const SCRIPT: &str = r#"
echo >> "$HOME/builds"
test ! -e out || exit 9
mkdir out && cp worker.py out/solver
"#;

const BUILT: &str = r#"
command = ["out/solver"]
build = ["sh", "build.sh"]
sources = ["worker.py"]
"#;

fn builds(bench: &Bench) -> usize {
    fs::read(bench.home().join("builds")).unwrap_or_default().len()
}

#[test]
fn with_reuse_a_build_runs_once_and_again_when_its_sources_change() {
    both_ways(|bench| {
        bench.file("build.sh", SCRIPT);
        let manifest = format!("[implementations.a]{BUILT}[implementations.b]{BUILT}");
        assert_eq!(column(&bench.run(&manifest, 0).rows, "/status"), ["ok", "ok"]);
        bench.run(&manifest, 0);
        assert_eq!(builds(bench), 1);
        assert!(!bench.dir.join("out").exists(), "it built in the user's folder");

        bench.file("build.sh", format!("{SCRIPT}# changed"));
        bench.run(&manifest, 0);
        assert_eq!(builds(bench), 2);
    });
}

#[test]
fn a_failed_build_shows_its_output_and_fails_only_its_attempts() {
    both_ways(|bench| {
        bench.file("build.sh", "echo 'solver.c:3: no such type' >&2; exit 2");
        let run = bench.run(&format!("[implementations.built]{BUILT}[implementations.plain]"), 1);
        assert_mentions(&run.output.stderr, &["implementations.built", "solver.c:3: no such type"]);
        assert_has(&run.of("plain")[0], json!({"status": "ok"}));
        let row = &run.of("built")[0];
        assert_has(row, json!({"status": "failed", "failure": "launch_failed"}));
        assert_mentions(text(&row["reason"]), &["status 2"]);
        assert_mentions(&bench.explain_in_words(row), &["phase build", "solver.c:3: no such type"]);
    });
}

#[test]
fn a_program_built_by_hand_does_not_stand_in_for_the_build() {
    both_ways(|bench| {
        bench.file("build.sh", SCRIPT);
        bench.file("out/solver", b"\x7fELF of an older version");
        let run = bench.run(&format!("[implementations.built]{BUILT}"), 0);
        assert_has(&run.rows[0], json!({"status": "ok"}));
    });
}

#[test]
fn a_file_from_elsewhere_that_the_compiler_read_brings_the_build_about_again() {
    both_ways(|bench| {
        let library = bench.home().join("library.h");
        fs::write(&library, "one").unwrap();
        bench.file("build.sh", format!("{SCRIPT}echo \"solver: $HOME/library.h\" > out/solver.d"));
        let manifest = format!("[implementations.built]{BUILT}");
        bench.run(&manifest, 0);
        fs::write(&library, "two").unwrap();
        bench.run(&manifest, 0);
        assert_eq!(builds(bench), 2);
    });
}

#[test]
fn an_implementation_that_is_not_selected_is_not_built() {
    both_ways(|bench| {
        bench.file("build.sh", SCRIPT);
        bench.write(&format!("[implementations.built]{BUILT}[implementations.plain]"));
        bench.finish(bench.start(&["host", "run", "-i", "plain"]), 0);
        assert_eq!(builds(bench), 0);
    });
}

#[test]
fn a_build_finds_the_rust_sdk_and_the_worker_is_spared_it() {
    both_ways(|bench| {
        bench.file("build.sh", "cp .metewand-crates/sdk/rust/runtime/Cargo.toml found.toml");
        bench.file("judge.py", "def judge(stdout): return {'found': stdout.read_text()}");
        let run = bench.run(
            r#"[implementations.built]
            build = ["sh", "build.sh"]
            program = ["sh", "-c", "grep metewand-runtime found.toml && test ! -e .metewand-crates"]
            [problems.sum]
            evaluator.function = "judge.py:judge""#,
            0,
        );
        assert_mentions(text(&run.rows[0]["metrics"]["found"]), &["name = \"metewand-runtime\""]);
    });
}
