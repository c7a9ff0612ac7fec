//! A worker that goes wrong fails its own attempts, and the run goes on.

use serde_json::{Value, json};

use crate::builder::{Bench, assert_has, assert_mentions, both_ways, column, text};

/// Runs a faulty implementation twice beside a healthy one, and gives a failed row.
#[track_caller]
fn fails_alone(bench: &Bench, table: &str, failure: &str, phase: &str) -> Value {
    let run = bench.run(
        &format!(
            "run.repetitions = 2\n[implementations.healthy]\n[implementations.faulty]\n{table}"
        ),
        1,
    );
    assert_eq!(column(&run.of("healthy"), "/status"), ["ok"; 2]);
    assert_eq!(column(&run.of("faulty"), "/failure"), [failure; 2]);

    let row = run.of("faulty").remove(0);
    assert_has(&row, json!({"status": "failed", "time_ns": null, "metrics": null}));
    let explanation = bench.json(&["explain", text(&row["diagnostic_id"])]);
    assert_eq!(explanation["phase"], phase);
    assert!(!text(&explanation["advice"]).is_empty());
    assert_mentions(&bench.explain_in_words(&row), &[failure, text(&explanation["advice"])]);
    row
}

#[test]
fn a_missing_executable_is_named() {
    both_ways(|bench| {
        let row = fails_alone(bench, "command = ['no-such-solver']", "launch_failed", "launch");
        assert_mentions(text(&row["reason"]), &["no-such-solver"]);
    });
}

#[test]
fn a_file_that_may_not_be_executed_fails_to_launch() {
    both_ways(|bench| {
        bench.file("solve", "#!/bin/sh\n");
        fails_alone(bench, "command = ['./solve']", "launch_failed", "launch");
    });
}

#[test]
fn an_exit_with_a_request_open_is_a_crash() {
    for method in ["hello", "prepare", "execute", "reset"] {
        both_ways(|bench| {
            let row = fails_alone(
                bench,
                &format!("command = ['./worker.py', '{method}=exit']"),
                "crash",
                method,
            );
            assert_mentions(text(&row["reason"]), &["status 7"]);
        });
    }
}

#[test]
fn a_clean_exit_with_a_request_open_is_a_crash_too() {
    both_ways(|bench| drop(fails_alone(bench, "parameters.execute = 'quit'", "crash", "execute")));
}

#[test]
fn a_fatal_signal_is_named() {
    both_ways(|bench| {
        let row = fails_alone(bench, "parameters.execute = 'die'", "crash", "execute");
        assert_mentions(text(&row["reason"]), &["SIGKILL"]);
    });
}

#[test]
fn a_crash_is_seen_though_a_child_holds_the_pipes() {
    both_ways(|bench| {
        drop(fails_alone(bench, "parameters.execute = 'leave_child exit'", "crash", "execute"))
    });
}

#[test]
fn an_exceptions_traceback_is_behind_explain() {
    both_ways(|bench| {
        let row = fails_alone(bench, "parameters.execute = 'raise'", "crash", "execute");
        assert_mentions(&bench.explain_in_words(&row), &["Traceback", "ZeroDivisionError"]);
    });
}

#[test]
fn a_failure_response_keeps_its_code_message_and_details() {
    for method in ["prepare", "execute", "reset"] {
        both_ways(|bench| {
            let row = fails_alone(
                bench,
                &format!("parameters.{method} = 'fail'"),
                "worker_error",
                method,
            );
            assert_mentions(text(&row["reason"]), &["the matrix is singular"]);
            assert_has(
                &bench.explain(&row),
                json!({"code": "operation_failed", "details": {"rank": 2}}),
            );
        });
    }
}

#[test]
fn a_stray_line_after_the_handshake_breaks_the_protocol() {
    both_ways(|bench| {
        let row =
            fails_alone(bench, "parameters.execute = 'babble hang'", "protocol_error", "execute");
        assert_eq!(bench.explain(&row)["code"], "malformed_json");
    });
}

#[test]
fn the_attempt_after_a_crash_gets_a_new_process() {
    both_ways(|bench| {
        // With so many repetitions, the first three would share a process.
        let run = bench.run(
            "run.repetitions = 21\nimplementations.solver.parameters.execute = ['', 'exit']",
            1,
        );
        assert_eq!(column(&run.rows[..3], "/status"), ["ok", "failed", "ok"]);
        assert_eq!(run.with("status", "ok").len(), 20);
        let pids = column(&bench.asked("execute"), "/pid");
        assert!(pids[0] == pids[1] && pids[1] != pids[2], "{pids:?}");
    });
}

#[test]
fn a_crash_in_a_further_call_fails_the_attempt() {
    both_ways(|bench| {
        let run = bench.run(
            "run.repetitions = 2\nimplementations.solver.parameters.execute = ['', 'exit']",
            1,
        );
        assert_eq!(column(&run.rows, "/status"), ["failed", "ok"]);
        assert_has(&run.rows[0], json!({"failure": "crash", "time_ns": null}));
        assert_mentions(text(&run.rows[0]["reason"]), &["status 7", "when called again"]);
    });
}

#[test]
fn a_rejected_result_is_invalid_and_has_no_time() {
    both_ways(|bench| {
        let row = &bench.run("implementations.solver.parameters.answer = -1", 1).rows[0];
        assert_has(
            row,
            json!({"status": "invalid", "verdict": "invalid", "failure": null, "time_ns": null}),
        );
    });
}

#[test]
fn the_other_verdicts_are_ok() {
    both_ways(|bench| {
        let run =
            bench.run("problems.sum.grid.verdict = ['reached', 'not_reached', 'not_required']", 0);
        assert_eq!(column(&run.rows, "/status"), ["ok"; 3]);
        assert_eq!(column(&run.rows, "/verdict"), column(&run.rows, "/problem_parameters/verdict"));
    });
}

#[test]
fn a_failed_dataset_fails_only_its_own_attempts() {
    both_ways(|bench| {
        let manifest = r#"
            run = { repetitions = 2, reuse_workers = false }
            [datasets]
            healthy = {}
            missing.command = ["no-such-materializer"]
            faulty.grid.materialize = ["exit", "fail", "babble hang"]
            hanging = { timeout = "100ms", parameters.materialize = "hang" }
        "#;
        let run = bench.run(manifest, 1);
        assert_eq!(column(&run.with("dataset", "healthy"), "/status"), ["ok"; 2]);
        assert_eq!(run.with("failure", "dataset_failed").len(), 10);
        assert_eq!(bench.asked("prepare").len(), 2);
    });
}

#[test]
fn a_failed_evaluator_fails_only_its_own_attempts() {
    both_ways(|bench| {
        let manifest = r#"
            [problems]
            healthy = {}
            missing.evaluator.command = ["no-such-evaluator"]
            faulty.grid.evaluate = ["exit", "fail", "babble hang"]
            hanging = { evaluator.timeout = "100ms", parameters.evaluate = "hang" }
            unranked.metric = "loss"
        "#;
        let run = bench.run(manifest, 1);
        assert_eq!(column(&run.with("problem", "healthy"), "/status"), ["ok"]);
        assert_eq!(
            column(&run.with("failure", "evaluator_failed"), "/time_ns"),
            vec![Value::Null; 6]
        );
        assert_mentions(text(&run.with("problem", "unranked")[0]["reason"]), &["loss"]);
    });
}
