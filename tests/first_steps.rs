//! `init`, the documented examples, and the options of a first session.

use std::fs;

use serde_json::json;

use crate::builder::{Bench, Plugins, Running, assert_mentions, column, repository};

fn initialized() -> Bench {
    let bench = Bench::new(Plugins::BuiltIn);
    fs::remove_file(bench.dir.join("worker.py")).unwrap();
    bench.start(&["init"]).wait(0);
    bench
}

/// The language and the text of each fenced block of a page.
fn blocks(page: &str) -> Vec<(String, String)> {
    let page = fs::read_to_string(repository().join(page)).unwrap();
    let fenced = page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    fenced.map(|(language, text)| (language.to_owned(), text.to_owned())).collect()
}

#[test]
fn the_tutorial_works_as_printed() {
    let bench = Bench::new(Plugins::BuiltIn);
    let mut printed = String::new();
    let append = |name: &str, text: &str| {
        bench.file(name, fs::read_to_string(bench.dir.join(name)).unwrap() + "\n" + text);
    };
    for (language, text) in blocks("docs/tutorial.md") {
        match language.as_str() {
            "python" => append("bench.py", &text),
            "toml" => append("metewand.toml", &text),
            "sh" => text.lines().for_each(|line| {
                let words = shlex::split(line.strip_prefix("metewand ").unwrap()).unwrap();
                printed = Running::start(bench.metewand().args(words)).wait(0).stdout;
            }),
            // Times vary, so only the first word of each line is held against the output.
            _ => {
                let starts = text.lines().filter_map(|line| line.split_whitespace().next());
                assert_mentions(&printed, &starts.collect::<Vec<_>>());
            }
        }
    }
    assert_mentions(&printed, &["\"implementation\":\"romberg\""]);
}

#[test]
#[ignore = "needs NumPy"]
fn the_least_squares_example_works_as_printed() {
    let bench = Bench::new(Plugins::BuiltIn);
    let blocks = blocks("docs/functions.md");
    bench.file("metewand.toml", &blocks[0].1);
    bench.file("bench.py", &blocks[1].1);
    let run = bench.finish(bench.start(&["run", "--set", "run.time_budget='1ns'"]), 0);
    assert_eq!(column(&run.of("lstsq"), "/status"), ["ok"; 10]);
    for loss in column(&run.of("lstsq"), "/metrics/loss") {
        assert!((0.8..1.2).contains(&loss.as_f64().unwrap()), "the noise has variance 1: {loss}");
    }
}

#[test]
fn init_writes_a_benchmark_that_runs_and_overwrites_nothing() {
    let bench = initialized();
    let run = bench.finish(bench.start(&["host", "run"]), 0);
    assert_eq!(column(&run.rows, "/status"), ["ok"; 80]);
    assert_mentions(&run.output.stdout, &["rectangles", "trapezoids", "simpson[stride=10]"]);
    assert_mentions(&bench.start(&["init"]).wait(2).stderr, &["already exists"]);

    bench.file("taken/bench.py", "mine");
    bench.start(&["init", "taken"]).wait(2);
    assert!(!bench.dir.join("taken/metewand.toml").exists());
    assert_mentions(&bench.start(&["init", "new/a b"]).wait(0).stdout, &["run 'new/a b'"]);
    bench.start(&["check", "new/a b"]).wait(0);
}

#[test]
fn flags_select_parts_and_override_keys() {
    let bench = initialized();
    let set = ["--set", "run.repetitions=1", "--set", "datasets.waves.grid.n=[21]"];
    let flags = ["run", "-i", "*oids", "-i", "rectangles", "-d", "w*", "-p", "area"];
    let run = bench.finish(bench.start(&[&flags[..], &set].concat()), 0);
    assert_eq!(column(&run.rows, "/implementation"), ["rectangles", "trapezoids"]);
    assert_eq!(column(&run.rows, "/dataset_parameters/n"), [21; 2]);
    for (flag, value, part) in [
        ("-i", "simson", "did you mean `simpson`"),
        ("--set", "run.repetitons=1", "did you mean `repetitions`"),
        ("--set", "run.repetitions=many", "--set"),
        ("--set", "run", "KEY=VALUE"),
    ] {
        assert_mentions(&bench.start(&["run", flag, value]).wait(2).stderr, &[part]);
    }
}

#[test]
fn shells_get_completions() {
    let bench = Bench::new(Plugins::BuiltIn);
    for shell in ["bash", "zsh", "fish"] {
        let script = bench.start(&["completions", shell]).wait(0).stdout;
        assert_mentions(&script, &["check", "output-dir"]);
    }
}

#[test]
fn the_schema_accepts_a_manifest_and_refuses_a_misspelt_one() {
    let bench = initialized();
    let schema = jsonschema::validator_for(&bench.start(&["schema"]).wait(0).json()).unwrap();
    let text = fs::read_to_string(bench.dir.join("metewand.toml")).unwrap();
    let accepts = |text: &str| schema.is_valid(&json!(text.parse::<toml::Table>().unwrap()));
    assert!(accepts(&text));
    assert!(!accepts(&text.replace("hidden", "hiden")));
}
