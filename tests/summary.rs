//! What a run shows: its progress, and the closing comparison.

use serde_json::{Value, json};

use crate::builder::{
    Bench, Plugins, Run, Running, assert_has, assert_mentions, both_ways, column, number, text,
    wait_until,
};

/// The first comparison's entries in the JSON summary.
fn compare(bench: &Bench, manifest: &str, status: i32) -> (Run, Vec<Value>) {
    bench.write(manifest);
    let run = bench.finish(bench.start(&["host", "run", "--output", "json"]), status);
    let entries = run.output.json()["summary"][0]["implementations"].as_array().unwrap().clone();
    (run, entries)
}

#[test]
fn the_table_has_every_comparison_and_contestant() {
    both_ways(|bench| {
        let manifest = r#"
            run.repetitions = 2
            datasets = { small = {}, large = {} }
            problems.fit.metric = "error"
            implementations.rough.parameters.answer = 4327
            implementations.broken.parameters.execute = "fail"
        "#;
        let table = bench.run(manifest, 1).output.stdout;
        assert_mentions(
            &table,
            &["small", "large", "fit", "time", "prepare", "vs fastest", "error", "1 thread"],
        );
        let count = |parts: &[&str]| {
            table.lines().filter(|line| parts.iter().all(|part| line.contains(part))).count()
        };
        assert_eq!(count(&["rough", "4321", "…", " MB ", "2 ok"]), 2, "{table}");
        assert_eq!(count(&["broken", "2 failed (worker error)"]), 2, "{table}");
    });
}

#[test]
fn the_figures_are_those_of_the_ok_rows() {
    both_ways(|bench| {
        let manifest =
            "run.repetitions = 3\nimplementations = { a = {}, b.parameters.execute = 'dawdle' }";
        let (run, entries) = compare(bench, manifest, 0);
        let sorted = |name, field| {
            let mut times: Vec<_> =
                column(&run.of(name), field).iter().map(|time| number(time) as f64).collect();
            times.sort_by(f64::total_cmp);
            times
        };
        let [fastest, other] = [0, 1].map(|place| text(&entries[place]["implementation"]));
        for (entry, name) in entries.iter().zip([fastest, other]) {
            for (estimate, field) in
                [("time_ns", "/later_time_ns"), ("first_call_time_ns", "/time_ns")]
            {
                assert_eq!(
                    ["min", "median", "max"]
                        .map(|figure| entry[estimate][figure].as_f64().unwrap()),
                    sorted(name, field)[..]
                );
            }
            assert_eq!(entry["prepare_time_ns"]["median"], sorted(name, "/prepare_time_ns")[1]);
        }
        // A ratio is the median of the quotients of all pairs of times.
        let [fast, slow] = [fastest, other].map(|name| sorted(name, "/later_time_ns"));
        let mut quotients: Vec<_> =
            slow.iter().flat_map(|slow| fast.iter().map(move |fast| slow / fast)).collect();
        quotients.sort_by(f64::total_cmp);
        assert_eq!(entries[0]["ratio"], 1.0);
        let ratio = entries[1]["ratio"].as_f64().unwrap();
        assert!((ratio / quotients[4] - 1.0).abs() < 1e-12, "{ratio} of {quotients:?}");
    });
}

#[test]
fn only_those_that_reach_the_target_are_ranked() {
    for (direction, winner) in [("minimize", "near"), ("maximize", "far")] {
        both_ways(|bench| {
            let manifest = format!(
                "problems.sum = {{ metric = 'error', target = 5, direction = '{direction}' }}
                implementations = {{ near.parameters.answer = 7, far.parameters.answer = 16 }}"
            );
            let (_, entries) = compare(bench, &manifest, 0);
            assert_eq!(entries[0]["implementation"], winner);
            assert_eq!(entries[0]["ratio"], 1.0);
            assert_has(&entries[1], json!({"ratio": null}));
        });
    }
}

#[test]
fn one_repetition_has_no_spread() {
    both_ways(|bench| {
        let table = bench.run("", 0).output.stdout;
        let line = table.lines().find(|line| line.contains("solver")).expect(&table);
        assert!(line.contains("1 ok") && !line.contains('…'), "{line}");
    });
}

#[test]
fn a_narrow_terminal_gets_fewer_intervals() {
    const IN_A_WINDOW: &str = "import pty, sys
pty.spawn(['sh', '-c', 'stty rows 24 cols $1; \"$0\" run', *sys.argv[1:]])";
    let bench = Bench::new(Plugins::BuiltIn);
    bench.run("run.repetitions = 2\nimplementations = { a = {}, b = {} }", 0);
    for (columns, intervals) in [("60", 1), ("200", 2)] {
        let mut python = bench.command("python3");
        python.args(["-c", IN_A_WINDOW, env!("CARGO_BIN_EXE_metewand"), columns]);
        let screen = Running::start(&mut python).wait(0).stdout;
        assert_eq!(screen.matches("% interval").count(), intervals, "{screen}");
    }
}

#[test]
fn progress_is_plain_lines_off_a_terminal() {
    both_ways(|bench| {
        let output = bench.run("run.repetitions = 3", 0).output;
        assert_mentions(&output.stderr, &["measured 3, reused 0"]);
        assert!(!(output.stderr + &output.stdout).contains(['\x1b', '\r']));
    });
}

#[test]
fn progress_is_a_bar_on_a_terminal() {
    const ON_A_TERMINAL: &str =
        "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
    both_ways(|bench| {
        bench.write(
            "run = { repetitions = 3, reuse_workers = false }
            implementations.solver.parameters.execute = ['', 'wait']",
        );
        let mut python = bench.command("python3");
        python.args(["-c", ON_A_TERMINAL, env!("CARGO_BIN_EXE_metewand"), "host", "run"]);
        let mut running = Running::start(python.env("TERM", "xterm"));
        wait_until("a bar that is partly full", || {
            running.assert_alive();
            let screen = running.output().stdout;
            screen.contains("1/3") && screen.contains('█')
        });
        bench.release();
        assert_mentions(&bench.finish(running, 0).output.stdout, &["3 ok"]);
    });
}
