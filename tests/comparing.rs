//! `compare`. Times are written into real rows, so that no clock decides a test.

use std::fs;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::builder::{
    Bench, Plugins, Running, assert_has, assert_mentions, column, number, repository, text,
};

const MANIFEST: &str = "
run = { repetitions = 6, reuse_workers = false }
problems.sum.metric = 'error'
implementations = { old.parameters.answer = 16, 'a|b'.parameters.answer = 16 }";

/// Saves the rows with steady times, after `edit` has had those of `a|b`.
fn save(bench: &Bench, name: &str, rows: &[Value], edit: impl Fn(&mut Value)) {
    let line = |row: &Value| {
        let mut row = row.clone();
        row["time_ns"] = json!(1_000_000 + number(&row["repetition"]));
        row["waited_ns"] = json!(0);
        if row["implementation"] != "old" {
            edit(&mut row);
        }
        if row.is_null() { String::new() } else { format!("{row}\n") }
    };
    bench.file(name, rows.iter().map(line).collect::<String>());
}

fn compare(bench: &Bench, arguments: &[&str], status: i32) -> Value {
    bench.start(&[&["compare", "--output", "json"], arguments].concat()).wait(status).json()
}

#[test]
fn each_kind_of_change_has_its_verdict_and_exit_status() {
    let bench = Bench::new(Plugins::BuiltIn);
    let rows = bench.run(MANIFEST, 0).rows;
    save(&bench, "base", &rows, |_| {});
    type Edit = fn(&mut Value);
    let cases: [(&str, i32, Edit); 14] = [
        ("unchanged", 0, |row| row["time_ns"] = json!(1_040_000)),
        ("slower", 1, |row| row["time_ns"] = json!(1_200_000)),
        ("improved", 0, |row| row["time_ns"] = json!(500_000)),
        ("unproven", 0, |row| {
            row["time_ns"] = json!(700_000 + 200_000 * number(&row["repetition"]))
        }),
        ("worse", 1, |row| row["metrics"]["error"] = json!(11)),
        ("improved", 0, |row| row["metrics"]["error"] = json!(9)),
        ("broken", 1, |row| row["metrics"]["error"] = json!(-1e300)),
        ("broken", 1, |row| {
            if row["repetition"] == 3 {
                row["status"] = json!("invalid")
            }
        }),
        ("incomparable", 1, |row| row["machine"] = json!("another")),
        ("unproven", 0, |row| {
            if row["repetition"] != 0 {
                *row = Value::Null
            }
        }),
        // The estimate is no change, but the interval reaches beyond the threshold.
        ("unproven", 0, |row| {
            row["time_ns"] = json!(750_000 + 100_000 * number(&row["repetition"]))
        }),
        ("suspect", 1, |row| (row["time_ns"], row["process"]) = (json!(2_100_000), json!(1))),
        ("unchanged", 0, |row| {
            (row["time_ns"], row["waited_ns"], row["cpu_time_ns"]) =
                (json!(3_000_000), json!(1_500_000), json!(1_000_000))
        }),
        ("missing", 1, |row| *row = Value::Null),
    ];
    for (verdict, status, edit) in cases {
        save(&bench, "new", &rows, edit);
        for arguments in [&["base", "new"][..], &["new", "--baseline", "old"]] {
            let found = compare(&bench, arguments, status);
            assert_has(&found["configurations"][0], json!({"verdict": verdict}));
        }
    }

    save(&bench, "new", &rows, |row| row["time_ns"] = json!(1_200_000));
    compare(&bench, &["base", "new", "--threshold", "25%"], 0);
    let markdown = bench.start(&["compare", "base", "new", "--format", "markdown"]).wait(1).stdout;
    assert_mentions(
        &markdown,
        &["**Failed", r"| a\|b\[answer=16\] | 1.00 ms → 1.20 ms | +20.0% |", "slower |"],
    );
    let text = bench.start(&["compare", "base", "new"]).wait(1).stdout;
    assert_mentions(&text, &["+20.0% … +20.0%", "1 slower"]);
}

#[test]
fn a_regression_of_either_kind_of_call_fails() {
    let bench = Bench::new(Plugins::BuiltIn);
    let mut rows = bench.run(MANIFEST, 0).rows;
    for row in &mut rows {
        row["later_time_ns"] = json!(100_000 + number(&row["repetition"]));
    }
    for (field, time, reason) in
        [("time_ns", 1_300_000, json!("on first calls")), ("later_time_ns", 130_000, Value::Null)]
    {
        save(&bench, "rows", &rows, |row| row[field] = json!(time));
        let found = compare(&bench, &["rows", "--baseline", "old"], 1);
        assert_has(&found["configurations"][0], json!({"verdict": "slower", "reason": reason}));
    }
}

#[test]
fn a_large_regression_on_a_few_seeds_fails_and_names_them() {
    for repetitions in [1, 4] {
        let bench = Bench::new(Plugins::BuiltIn);
        let settings = format!("repetitions = {repetitions}, seeds = 10");
        let rows = bench.run(&MANIFEST.replace("repetitions = 6", &settings), 0).rows;
        for (pointer, value, verdict) in
            [("/time_ns", 48_000_000, "slower"), ("/metrics/error", 30, "worse")]
        {
            save(&bench, "rows", &rows, |row| {
                if [2, 5, 7].contains(&number(&row["seed_index"])) {
                    *row.pointer_mut(pointer).unwrap() = json!(value);
                }
            });
            let found = compare(&bench, &["rows", "--baseline", "old"], 1);
            let expected = json!({"verdict": verdict, "reason": "at seed_index 2, 5, 7"});
            assert_has(&found["configurations"][0], expected);
        }
    }
}

#[test]
fn between_two_runs_a_change_must_exceed_the_machines_drift() {
    let bench = Bench::new(Plugins::BuiltIn);
    let rows = bench.run(MANIFEST, 0).rows;
    save(&bench, "base", &rows, |_| {});
    for (time, waited, verdict, status) in [
        (1_080_000, 0, "unproven", 0),
        (1_150_000, 0, "slower", 1),
        (2_500_000, 1_000_000, "unproven", 0),
    ] {
        save(&bench, "new", &rows, |row| {
            (row["run_id"], row["run_group"]) = (json!("later"), json!("later"));
            (row["time_ns"], row["waited_ns"], row["cpu_time_ns"]) =
                (json!(time), json!(waited), json!(time - waited));
        });
        for arguments in [&["base", "new"][..], &["new", "--baseline", "old"]] {
            assert_eq!(compare(&bench, arguments, status)["configurations"][0]["verdict"], verdict);
        }
    }
}

#[test]
fn a_directory_reads_as_its_export_does() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.run(MANIFEST, 0);
    bench.start(&["export", "--to", "base.jsonl"]).wait(0);
    let same = compare(&bench, &["base.jsonl", ".metewand"], 0);
    let changes = same["configurations"].as_array().unwrap();
    assert_eq!(column(changes, "/time/change/value"), [0.0, 0.0]);
    assert!(!same["notes"].to_string().contains("different runs"));

    bench.run(
        &MANIFEST.replace("16 }", "16, 'a|b'.command = ['python3', 'worker.py', 'execute=fail'] }"),
        1,
    );
    for arguments in [&["base.jsonl", "."][..], &["--baseline", "old"]] {
        let expected = json!({"implementation": "a|b", "verdict": "broken", "reason": "6 failed"});
        assert_has(&compare(&bench, arguments, 1)["configurations"][0], expected);
    }
}

#[test]
fn a_pass_tells_what_it_left_open() {
    let bench = Bench::new(Plugins::BuiltIn);
    let rows = bench.run(MANIFEST, 0).rows;
    save(&bench, "rows", &rows, |row| {
        row["time_ns"] = json!(700_000 + 200_000 * number(&row["repetition"]))
    });
    let found = compare(&bench, &["rows", "--baseline", "old"], 0);
    assert_mentions(text(&found["sentence"]), &["Passed", "cannot tell for 1"]);
    assert_mentions(text(&found["configurations"][0]["reason"]), &["processes would settle it"]);
}

#[test]
fn a_failure_on_both_sides_passes_only_if_it_is_the_implementations() {
    let bench = Bench::new(Plugins::BuiltIn);
    let rows = bench.run(MANIFEST, 0).rows;
    for (failure, verdict, status) in [
        ("timeout", "unsolved", 0),
        ("dataset_failed", "incomparable", 1),
        ("evaluator_failed", "incomparable", 1),
    ] {
        save(&bench, "rows", &rows, |row| {
            (row["status"], row["failure"]) = (json!("failed"), json!(failure));
        });
        let found = compare(&bench, &["rows", "rows"], status);
        assert_has(&found["configurations"][0], json!({"verdict": verdict}));
    }
}

#[test]
fn a_baseline_with_a_grid_lets_none_pass_unmatched() {
    let bench = Bench::new(Plugins::BuiltIn);
    let manifest = "run = { repetitions = 6, reuse_workers = false }
        implementations = { old.grid.k = [1, 2], new.grid.k = [1, 2, 3], other = {} }";
    save(&bench, "rows", &bench.run(manifest, 0).rows, |_| {});
    let found = compare(&bench, &["rows", "--baseline", "old"], 1);
    let changes = found["configurations"].as_array().unwrap();
    assert_eq!(column(changes, "/verdict"), ["incomparable", "added", "unchanged", "unchanged"]);
    assert_eq!(changes[0]["implementation"], "other");
    compare(&bench, &["rows", "--baseline", "old[k=1]"], 0);
}

#[test]
fn an_unfinished_run_never_passes_for_a_whole_one() {
    let bench = Bench::new(Plugins::BuiltIn);
    let manifest = format!(
        "run = {{ repetitions = 6, reuse_workers = false }}\nimplementations.solver.parameters.execute = {:?}",
        ["", "", "", "", "", "wait"]
    );
    let running = bench.run_until(&manifest, "execute", 6);
    running.signal(Signal::SIGINT);
    running.wait(130);
    let caveat = "incomplete (interrupted): 5 of 6 attempts";
    assert_mentions(text(&compare(&bench, &[".", "."], 1)["sentence"]), &["Failed", caveat]);
    for format in ["markdown", "latex"] {
        assert_mentions(&bench.start(&["export", "--format", format]).wait(0).stdout, &[caveat]);
    }
    assert_mentions(&bench.start(&["export", "--to", "rows.jsonl"]).wait(0).stderr, &[caveat]);
    compare(&bench, &["rows.jsonl", "rows.jsonl"], 0);
    bench.start(&["report"]).wait(0);
    assert!(fs::read_to_string(bench.dir.join("report.html")).unwrap().contains(caveat));
}

#[test]
fn bad_input_is_named() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.run("", 0);
    bench.file("empty", "");
    bench.file("rows.csv", "a,b\n");
    for (arguments, words) in [
        (&["rows.csv", "."][..], "line 1"),
        (&[".", "absent"], "absent"),
        (&["--baseline", "nobody"], "`solver`"),
        (&["empty", "--baseline", "solver"], "have no measured attempts"),
        (&[".", ".", "--threshold", "0.5"], "such as 5%"),
    ] {
        let output = bench.start(&[&["compare"], arguments].concat()).wait(2);
        assert_mentions(&output.stderr, &[words]);
    }
    let output = bench.start(&["compare", "empty", "empty"]).wait(1);
    assert_mentions(&output.stdout, &["nothing to compare"]);
}

#[test]
fn a_row_counts_once_however_often_an_export_has_it() {
    let bench = Bench::new(Plugins::BuiltIn);
    let rows = bench.run(MANIFEST, 0).rows;
    save(&bench, "once", &rows, |_| ());
    let once = fs::read_to_string(bench.dir.join("once")).unwrap();
    bench.file("thrice", once.repeat(3));
    let against_old = |file| compare(&bench, &[file, "--baseline", "old"], 0);
    assert_eq!(against_old("thrice"), against_old("once"));
    assert_eq!(compare(&bench, &["once", "thrice"], 0), compare(&bench, &["once", "once"], 0));

    bench.file("altered", once.clone() + &once.replace("1000003", "2000003"));
    let output = bench.start(&["compare", "once", "altered"]).wait(2);
    assert_mentions(&output.stderr, &["altered", "different results"]);
}

#[test]
fn parameters_that_another_program_has_respelt_meet_their_originals() {
    let bench = Bench::new(Plugins::BuiltIn);
    let rows = bench.run(MANIFEST, 0).rows;
    let save_grid = |name: &str, values: Value| {
        let variant = |(index, value): (usize, &Value)| -> Vec<_> {
            let mut rows: Vec<_> =
                rows.iter().filter(|row| row["implementation"] == "old").cloned().collect();
            for row in &mut rows {
                row["implementation_parameters"] = json!({"x": value});
                row["attempt_id"] = json!(format!("{}{index}", text(&row["attempt_id"])));
            }
            rows
        };
        let all: Vec<_> = values.as_array().unwrap().iter().enumerate().flat_map(variant).collect();
        save(&bench, name, &all, |_| ());
    };
    let labels = |base, new, status| {
        let changes = compare(&bench, &[base, new], status)["configurations"].take();
        json!(column(changes.as_array().unwrap(), "/implementation_parameters/x")).to_string()
    };
    save_grid("written", json!([0, 0.5, 1.0 / 3.0]));
    save_grid("respelt", json!([0.0, 0.5, 0.333_333_333_3]));
    assert_eq!(labels("respelt", "written", 0), "[0,0.5,0.3333333333333333]");
    assert_eq!(labels("written", "respelt", 0), "[0.0,0.5,0.3333333333333333]");

    save_grid("twins", json!([1, 1.0, 0.0, -0.0]));
    assert_eq!(labels("twins", "twins", 0), "[1,1.0,0.0,-0.0]");
    save_grid("merged", json!([1, 1]));
    let output = bench.start(&["compare", "merged", "merged"]).wait(2);
    assert_mentions(&output.stderr, &["two configurations", "old[x=1"]);
}

#[test]
#[ignore = "needs pandas"]
fn an_export_that_pandas_has_rewritten_compares_as_the_original() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("steps.py", "def solve():\n    for answer in (1, 8): yield {'answer': answer}");
    let others = "{ steps.function = 'steps.py:solve', bad.command = ['false'], old.";
    let rows =
        bench.run(&format!("datasets.1000 = {{}}{}", MANIFEST.replace("{ old.", others)), 1).rows;
    save(&bench, "rows", &rows, |_| ());
    let script = "import pandas
pandas.read_json('rows', lines=True).to_json('rewritten', orient='records', lines=True)";
    Running::start(bench.command("python3").args(["-c", script])).wait(0);
    let rewritten = fs::read_to_string(bench.dir.join("rewritten")).unwrap();
    assert_mentions(&rewritten, &[r#""point":0.0"#, r#""times_writing":1.0"#, r#""dataset":1000"#]);
    assert_eq!(compare(&bench, &["rewritten", "rows"], 0), compare(&bench, &["rows", "rows"], 0));
}

/// Follows the recipe in the manual, on a repository whose solver imports this `helper` from a
/// package beside it. Returns the job's page.
fn in_ci(solver: &str, base_helper: &str, new_helper: &str, status: i32) -> String {
    const BENCH: &str = "def make_data(): return {}\ndef evaluate(x): return {'loss': x}";
    let manual = fs::read_to_string(repository().join("docs/compare.md")).unwrap();
    let block = |language| manual.split_once(language).unwrap().1.split_once("```").unwrap().0;
    let bench = Bench::new(Plugins::BuiltIn);
    for (checkout, helper) in [("base", base_helper), ("new", new_helper)] {
        assert_mentions(block("```yaml"), &[&format!("path: {checkout}\n")]);
        let file = |name: &str, content: &str| bench.file(&format!("{checkout}/{name}"), content);
        file(
            "regression.toml",
            &(block("```toml").replace("solver.py", solver) + "[run]\ntime_budget = '1ms'"),
        );
        file("bench.py", BENCH);
        file(solver, "from library import helper\ndef solve(): return {'x': helper.find()}");
        file("library/helper.py", &format!("import time\ndef find(): {helper}"));
    }
    let steps = block("```yaml").lines().filter_map(|line| line.strip_prefix("- run: "));
    let script =
        format!("metewand() {{ \"$BINARY\" \"$@\"; }}\n{}", Vec::from_iter(steps).join("\n"));
    let mut bash = bench.command("bash");
    bash.env("BINARY", env!("CARGO_BIN_EXE_metewand")).env("GITHUB_STEP_SUMMARY", "page.md");
    Running::start(bash.args(["-ec", &script])).wait(status);
    fs::read_to_string(bench.dir.join("page.md")).unwrap()
}

#[test]
fn the_recipe_for_ci_gives_each_version_its_own_modules() {
    for solver in ["solver.py", "library/solver.py", "benchmarks/solver.py"] {
        assert_mentions(&in_ci(solver, "return 1", "return 2", 1), &["**Failed", "| 1 → 2 |"]);
    }
    let page = in_ci("solver.py", "return 1", "return float('nan')", 1);
    assert_mentions(&page, &["broken: 5 invalid"]);
    // Equal versions would raise a false alarm now and then.
    let page = in_ci("solver.py", "time.sleep(0.05); return 1", "return 1", 0);
    assert_mentions(&page, &["**Passed"]);
}
