//! Timeouts and signals. `Bench::finish` checks that no process outlives any run.

use nix::sys::signal::Signal;
use serde_json::json;

use crate::builder::{
    assert_has, assert_mentions, both_ways, column, files_below, text, wait_until,
};

#[test]
fn a_timeout_stops_a_stubborn_solver_and_its_child_even_behind_a_wrapper() {
    for command in ["['./worker.py']", "['sh', '-c', 'python3 worker.py; exit']"] {
        both_ways(|bench| {
            let manifest = format!(
                "run.repetitions = 3
                [implementations.healthy]
                [implementations.stubborn]
                command = {command}
                sources = ['worker.py']
                parameters.execute = 'ignore_term leave_child hang'
                run.timeout = '1s'"
            );
            let run = bench.run(&manifest, 1);
            let stubborn = run.of("stubborn");
            assert_eq!(column(&stubborn, "/status"), ["failed", "skipped", "skipped"]);
            assert_has(&stubborn[0], json!({"failure": "timeout", "time_ns": null}));
            assert_mentions(text(&stubborn[0]["reason"]), &["1s"]);
            assert_mentions(text(&bench.explain(&stubborn[0])["advice"]), &["timeout"]);
            assert_eq!(column(&run.of("healthy"), "/status"), ["ok"; 3]);
            assert_eq!(bench.asked("child").len(), 1);
        });
    }
}

#[test]
fn a_timeout_bounds_preparation_and_skips_only_that_seed() {
    both_ways(|bench| {
        let manifest = r#"
            run = { timeout = "50ms", seeds = 2, repetitions = 2 }
            implementations.solver.parameters.prepare = "hang"
        "#;
        let run = bench.run(manifest, 1);
        let timed_out = run.with("failure", "timeout");
        assert_eq!(column(&timed_out, "/seed_index"), [0, 1]);
        assert_eq!(column(&run.with("status", "skipped"), "/seed_index"), [0, 1]);
        assert_eq!(bench.explain(&timed_out[0])["phase"], "prepare");
    });
}

#[test]
fn a_handshake_has_its_own_limit() {
    both_ways(|bench| {
        bench.file("data.txt", "");
        let manifest = r#"
            run.handshake_timeout = "2s"
            datasets.fixed.files = ["data.txt"]
            implementations.mute.command = ["./worker.py", "hello=hang"]
        "#;
        let row = &bench.run(manifest, 1).rows[0];
        assert_eq!(row["failure"], "timeout");
        assert_mentions(text(&bench.explain(row)["advice"]), &["handshake_timeout"]);
    });
}

#[test]
fn a_child_is_swept_after_a_clean_exit_too() {
    both_ways(|bench| {
        let manifest = r#"
            datasets.numbers.parameters.materialize = "leave_child"
            problems.sum.parameters.evaluate = "leave_child"
            implementations.solver.parameters.execute = "leave_child"
        "#;
        bench.run(manifest, 0);
        let parents = column(&bench.asked("child"), "/role");
        for role in ["dataset_materializer", "implementation", "problem_evaluator"] {
            assert!(parents.contains(&json!(role)), "{parents:?}");
        }
        assert!(files_below(&bench.home().join("tmp")).is_empty());
    });
}

const STUCK_IN_THE_THIRD: &str = r#"
    run = { repetitions = 5, reuse_workers = false }
    implementations.solver.parameters.execute = ["", "", "ignore_term leave_child hang"]
"#;

#[test]
fn ctrl_c_keeps_the_finished_attempts() {
    both_ways(|bench| {
        let running = bench.run_until(STUCK_IN_THE_THIRD, "child", 1);
        running.signal(Signal::SIGINT);
        assert_eq!(column(&bench.finish(running, 130).rows, "/status"), ["ok"; 2]);
        assert!(files_below(&bench.home().join("tmp")).is_empty());
    });
}

#[test]
fn killing_the_host_ends_its_workers_and_loses_no_finished_attempt() {
    both_ways(|bench| {
        let running = bench.run_until(STUCK_IN_THE_THIRD, "child", 1);
        assert!(bench.has_live_worker());
        running.kill();
        wait_until("the workers to end", || !bench.has_live_worker());
        assert_eq!(column(&bench.export(&[]), "/status"), ["ok"; 2]);
        assert_eq!(column(&bench.run(STUCK_IN_THE_THIRD, 0).rows, "/status"), ["ok"; 5]);
    });
}

#[test]
fn an_attempt_that_spans_a_suspension_is_measured_again() {
    both_ways(|bench| {
        let manifest =
            "run.reuse_workers = false\nimplementations.solver.parameters.execute = 'wait'";
        let running = bench.run_until(manifest, "execute", 1);
        running.signal(Signal::SIGSTOP);
        running.signal(Signal::SIGCONT);
        bench.release();
        assert_eq!(column(&bench.finish(running, 0).rows, "/status"), ["ok"]);
        assert_eq!(bench.asked("execute").len(), 2);
    });
}
