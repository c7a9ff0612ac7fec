//! `benchmarks/plugins`, whose launcher and validator exist only as shared libraries.

use std::fs;

use crate::builder::{Bench, Plugins, Run, assert_mentions, column, library, text};

/// Runs the example, after this line is put at the end of the solver's `execute`.
fn run_with(line: &str, status: i32) -> (Bench, Run) {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.copy_folder("benchmarks/plugins");
    let edit = |name: &str, old: &str, new: &str| {
        let content = fs::read_to_string(bench.dir.join(name)).unwrap();
        assert_mentions(&content, &[old]);
        bench.file(name, content.replace(old, new));
    };
    let built = library("permutation");
    edit("metewand.toml", "../../target/release", built.parent().unwrap().to_str().unwrap());
    let next = "\n    def write_result";
    edit("solve.py", next, &format!("        {line}\n{next}"));
    let run = bench.finish(bench.start(&["host", "run", "--set", "run.repetitions=5"]), status);
    (bench, run)
}

#[test]
fn untangling_shortens_the_tour() {
    let (_, run) = run_with("", 0);
    assert_eq!(column(&run.rows, "/status"), ["ok"; 10]);
    let length = |untangle: bool| {
        let row =
            run.rows.iter().find(|row| row["implementation_parameters"]["untangle"] == untangle);
        row.unwrap()["metrics"]["length"].as_f64().unwrap()
    };
    assert!(length(true) < length(false));
}

#[test]
fn the_validator_refuses_a_repeated_city() {
    let (_, run) = run_with("self.tour[self.tour.index(7)] = 8", 1);
    assert_eq!(run.rows[0]["failure"], "invalid_output");
    assert_mentions(text(&run.rows[0]["reason"]), &["7 is missing"]);
}

#[test]
fn the_launcher_refuses_too_much_memory() {
    let (bench, run) = run_with("bytes(600 << 20)", 1);
    assert_mentions(&bench.explain_in_words(&run.rows[0]), &["MemoryError"]);
}
