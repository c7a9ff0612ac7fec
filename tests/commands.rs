//! The command line: paths, `status`, `explain` and `export`.

use std::fs;

use serde_json::{Value, json};

use crate::builder::{Running, assert_has, assert_mentions, both_ways, column, number, text};

const MIXED: &str = r#"
    run.repetitions = 2
    implementations.good = {}
    implementations.broken.parameters.execute = "fail"
    implementations.wrong.parameters.answer = -1
"#;

#[test]
fn a_row_has_every_field() {
    both_ways(|bench| {
        let manifest = r#"
            datasets.numbers.parameters.n = 3
            problems.sum.parameters.verdict = "reached"
            implementations.solver.parameters.answer = 8
        "#;
        let row = &bench.run(manifest, 0).rows[0];
        let prepare = &bench.asked("prepare")[0]["request"];
        assert_has(
            row,
            json!({
                "dataset": "numbers", "problem": "sum", "implementation": "solver",
                "dataset_parameters": {"n": 3},
                "problem_parameters": {"verdict": "reached"},
                "implementation_parameters": {"answer": 8},
                "seed": prepare["implementation_seed"], "seed_index": 0, "repetition": 0,
                "point": null, "control": null, "stop_reason": null,
                "problem_contract_id": prepare["problem_contract_id"],
                "timing": "execute_only", "times_writing": true,
                "status": "ok", "failure": null, "reason": null, "verdict": "reached",
                "call": "first", "batch_size": null, "left_running": false,
                "implementation_time_ns": 7,
                "metrics": {"error": 2}, "statistics": {"iterations": 3}, "diagnostic_id": null,
            }),
        );
        for field in ["attempt_id", "run_id", "run_group", "dataset_digest", "machine"] {
            assert!(!text(&row[field]).is_empty(), "{field}");
        }
        for field in ["time_ns", "prepare_time_ns", "later_time_ns"] {
            assert!(number(&row[field]) > 0, "{field}");
        }
        assert!(row["process"].is_u64());
        // These are null where the system does not report them.
        for field in ["waited_ns", "later_cpu_time_ns", "later_waited_ns"] {
            assert!(row.get(field).is_some(), "{field}");
        }
    });
}

#[test]
fn run_and_status_count_alike_and_name_each_failure() {
    both_ways(|bench| {
        bench.write(MIXED);
        let run = bench.finish(bench.start(&["host", "run", "--output", "json"]), 1);
        for report in [run.output.json(), bench.json(&["status"])] {
            let counts = json!({"planned": 6, "ok": 2, "invalid": 2, "failed": 2, "skipped": 0, "not_applicable": 0});
            assert_has(&report, json!({"run_id": run.rows[0]["run_id"], "counts": counts}));
            let failures = report["failures"].as_array().unwrap();
            assert_eq!(failures.len(), 4);
            for failure in failures {
                let row = &run.with("diagnostic_id", text(&failure["diagnostic_id"]))[0];
                for field in ["dataset", "problem", "implementation", "status", "failure", "reason"]
                {
                    assert_eq!(failure[field], row[field]);
                }
            }
        }
        let words = bench.start(&["status"]).wait(0).stdout;
        assert_mentions(
            &words,
            &[text(&run.of("broken")[0]["diagnostic_id"]), "the matrix is singular"],
        );
    });
}

#[test]
fn explain_takes_a_unique_prefix_and_refuses_an_unknown_one() {
    both_ways(|bench| {
        let row = &bench.run(MIXED, 1).of("broken")[0];
        let id = text(&row["diagnostic_id"]);
        assert_eq!(&bench.json(&["explain", &id[..id.len() - 2]])["attempt"], row);
        assert_mentions(&bench.start(&["explain", "nothing"]).wait(2).stderr, &["nothing"]);
    });
}

#[test]
fn the_command_that_explain_gives_repeats_the_failure() {
    both_ways(|bench| {
        let row = &bench.run(MIXED, 1).of("broken")[0];
        let script =
            format!("metewand() {{ \"$0\" \"$@\"; }}; {}", text(&bench.explain(row)["command"]));
        let mut shell = bench.command("sh");
        let again = bench
            .finish(Running::start(shell.args(["-c", &script, env!("CARGO_BIN_EXE_metewand")])), 1);
        assert_ne!(again.of("broken")[0]["run_id"], row["run_id"]);
        assert_eq!(again.of("broken")[0]["reason"], row["reason"]);
    });
}

#[test]
fn paths_are_relative_to_the_manifest_whatever_the_current_folder() {
    for path in ["", "metewand.toml"] {
        both_ways(|bench| {
            bench.file("result.json", "{}");
            bench.write("problems.sum.result_schema = 'result.json'");
            let path = bench.dir.strip_prefix(bench.dir.parent().unwrap()).unwrap().join(path);
            let running =
                Running::start(bench.metewand().current_dir(bench.home()).arg("run").arg(path));
            assert_eq!(column(&bench.finish(running, 0).rows, "/status"), ["ok"]);
        });
    }
}

#[test]
fn results_go_where_they_are_sent() {
    both_ways(|bench| {
        bench.write("");
        bench.start(&["host", "run", "--output-dir", "../results"]).wait(0);
        assert!(!bench.dir.join(".metewand").exists());
        let rows = bench.export(&["--output-dir", "../results"]);
        assert_eq!(column(&rows, "/status"), ["ok"]);

        assert!(bench.export(&["--output-dir", "../results", "--to", "rows.jsonl"]).is_empty());
        let written = fs::read(bench.dir.join("rows.jsonl")).unwrap();
        assert_eq!(serde_json::from_slice::<Value>(&written).unwrap(), rows[0]);
    });
}

#[test]
fn export_shows_the_manifest_as_last_run() {
    both_ways(|bench| {
        bench.run("implementations.old = {}", 0);
        let run = bench.run("implementations.new = {}", 0);
        assert_eq!(column(&run.rows, "/implementation"), ["new"]);
    });
}

#[test]
fn a_missing_manifest_is_wrong_usage() {
    both_ways(|bench| {
        assert_mentions(&bench.start(&["host", "run"]).wait(2).stderr, &["metewand.toml"]);
    });
}
