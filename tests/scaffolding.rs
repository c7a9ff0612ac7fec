//! `metewand scaffold`, for datasets, problems and implementations.

use std::fs;

use crate::builder::{Bench, Plugins, Running, assert_mentions, column};

const RUN: [&str; 4] = ["host", "run", "--set", "run.repetitions=5"];

fn scaffold(bench: &Bench, arguments: &str, status: i32) -> String {
    let output = bench
        .start(&[&["scaffold"], &*arguments.split('|').collect::<Vec<_>>()].concat())
        .wait(status);
    output.stdout + &output.stderr
}

fn scaffold_all(bench: &Bench, language: &str) {
    for part in ["dataset|random", "problem|a sum", "implementation|2 fast/é|--problem|a sum"] {
        scaffold(bench, &format!("{part}|--language|{language}"), 0);
    }
}

#[test]
fn three_python_adapters_make_a_benchmark() {
    let bench = Bench::new(Plugins::BuiltIn);
    scaffold_all(&bench, "python");
    let run = bench.finish(bench.start(&RUN), 0);
    assert_eq!(column(&run.of("2 fast/é"), "/verdict"), ["reached"; 5]);
}

#[test]
#[ignore = "needs Cargo's registry, and a minute to compile"]
fn rust_adapters_work_through_build_and_when_copied_beside_their_source() {
    let bench = Bench::new(Plugins::BuiltIn);
    scaffold_all(&bench, "rust");
    let run = bench.finish(Running::start(bench.with_cargo(bench.metewand().args(RUN))), 0);
    assert_eq!(column(&run.rows, "/verdict"), ["reached"; 5]);

    let adapter = "implementations/implementation_2_fast";
    Running::start(
        bench.with_cargo(bench.command("cargo").arg("build").current_dir(bench.dir.join(adapter))),
    )
    .wait(0);
    let [built, beside] = ["target/debug", "bin"]
        .map(|folder| bench.dir.join(adapter).join(folder).join("implementation_2_fast"));
    fs::copy(built, beside).unwrap();
    let manifest = fs::read_to_string(bench.dir.join("metewand.toml")).unwrap();
    let kept: Vec<_> = manifest
        .lines()
        .filter(|line| !(line.starts_with("build") && line.contains(adapter)))
        .collect();
    bench.file("metewand.toml", kept.join("\n"));
    // Cargo is out of reach here, so the other builds must be reused.
    let run = bench.finish(bench.start(&[&RUN[..], &["--reuse"]].concat()), 0);
    assert_mentions(&run.output.stderr, &["measured 5, reused 0"]);
    assert_eq!(column(&run.rows, "/verdict"), ["reached"; 5]);
}

#[test]
fn the_manifest_keeps_its_comments_layout_and_line_ends() {
    let bench = Bench::new(Plugins::BuiltIn);
    let before = "\u{feff}# Mine\r\nname   = 'x'  # aligned\r\n\r\n[problems.p]\r\nevaluator.command = [ 'e' ]\r\n";
    let after = "\r\n# Last\r\n[run]\r\nseeds = 2\r\n";
    bench.file("metewand.toml", format!("{before}{after}"));
    let said = scaffold(&bench, "problem|q", 0);
    assert_mentions(&said, &["problems/q_problem.py", "Left to do", "no dataset yet"]);
    let entry = "\r\n[problems.q]\r\nevaluator.command = [\"python3\", \"problems/q_problem.py\"]\r\nmetric = \"error\"\r\n";
    assert_eq!(
        fs::read_to_string(bench.dir.join("metewand.toml")).unwrap(),
        format!("{before}{entry}{after}")
    );
}

#[test]
fn nothing_is_overwritten_or_half_written() {
    let bench = Bench::new(Plugins::BuiltIn);
    scaffold(&bench, "problem|sum", 0);
    let manifest = fs::read(bench.dir.join("metewand.toml")).unwrap();
    bench.file("datasets/mine_dataset.py", "my work");
    assert_mentions(&scaffold(&bench, "dataset|mine", 2), &["already exists"]);
    assert_mentions(&scaffold(&bench, "problem|sum|--language|rust", 2), &["already has `sum`"]);
    assert_mentions(
        &scaffold(&bench, "implementation|x|--problem|summ", 2),
        &["did you mean `sum`"],
    );
    assert_mentions(&scaffold(&bench, "implementation|x", 2), &["--problem"]);
    assert_eq!(fs::read(bench.dir.join("datasets/mine_dataset.py")).unwrap(), b"my work");
    assert_eq!(fs::read(bench.dir.join("metewand.toml")).unwrap(), manifest);
    assert!(!bench.dir.join("implementations").exists() && !bench.dir.join("vendor").exists());
}
