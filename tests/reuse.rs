//! When a worker's process is kept, and how it is warmed up.

use crate::builder::{assert_mentions, both_ways, column, text};

/// The implementation must be sent exactly `expected`, for so many recorded attempts.
fn assert_conversation(repetitions: usize, settings: &str, expected: &[&str]) {
    both_ways(|bench| {
        let run = bench.run(&format!("run.repetitions = {repetitions}\n{settings}"), 0);
        assert_eq!(bench.conversation("implementation"), expected.join(" "));
        assert_eq!(column(&run.rows, "/status"), vec!["ok"; repetitions]);
        assert_eq!(bench.asked("evaluate").len(), repetitions);
    });
}

const CYCLE: &str = "prepare execute reset";

#[test]
fn twenty_repetitions_share_ten_processes() {
    assert_conversation(20, "", &["hello", CYCLE, CYCLE, "shutdown"].repeat(10));
}

#[test]
fn a_process_with_one_repetition_gets_further_calls_that_are_no_rows() {
    both_ways(|bench| {
        let run = bench.run("run.repetitions = 2", 0);
        assert_eq!(column(&run.rows, "/call"), ["first"; 2]);
        assert!(run.rows.iter().all(|row| row["later_time_ns"].is_u64()), "{:#?}", run.rows);
        let conversation = bench.conversation("implementation");
        let processes: Vec<_> = conversation.split_inclusive("shutdown").map(str::trim).collect();
        assert_eq!(processes.len(), 2, "{conversation}");
        for process in processes {
            let calls = process.matches(CYCLE).count();
            assert!((2..=10).contains(&calls), "{process}");
            assert_eq!(process, format!("hello {} shutdown", vec![CYCLE; calls].join(" ")));
        }
    });
}

#[test]
fn a_worker_that_cannot_reset_is_replaced() {
    assert_conversation(
        2,
        "implementations.solver.parameters.reset = 'decline'",
        &["hello", CYCLE, "shutdown"].repeat(2),
    );
}

#[test]
fn reuse_can_be_turned_off() {
    for table in ["run", "implementations.solver.run"] {
        assert_conversation(
            2,
            &format!("{table}.reuse_workers = false"),
            &["hello prepare execute shutdown"; 2],
        );
    }
}

#[test]
fn cold_timing_launches_a_process_for_each_attempt() {
    assert_conversation(
        2,
        "run.timing = 'cold_end_to_end'",
        &["hello prepare execute shutdown"; 2],
    );
}

#[test]
fn warmup_is_neither_recorded_nor_evaluated() {
    assert_conversation(1, "run.warmup = 2", &["hello", CYCLE, CYCLE, CYCLE, "shutdown"]);
}

#[test]
fn repetitions_that_share_a_process_share_its_warmup() {
    assert_conversation(
        20,
        "run.warmup = 1",
        &["hello", CYCLE, CYCLE, CYCLE, "shutdown"].repeat(10),
    );
}

#[test]
fn each_new_process_is_warmed_up() {
    assert_conversation(
        2,
        "run.warmup = 1\nrun.reuse_workers = false",
        &["hello", CYCLE, "prepare execute shutdown"].repeat(2),
    );
}

#[test]
fn each_configuration_is_warmed_up() {
    both_ways(|bench| {
        bench.run("run.warmup = 1\nimplementations.solver.grid.block = [1, 2]", 0);
        assert_eq!(column(&bench.asked("execute"), "/script/block"), [1, 1, 2, 2]);
    });
}

#[test]
fn warmup_needs_a_worker_that_can_reset() {
    both_ways(|bench| {
        let run =
            bench.run("run.warmup = 1\nimplementations.solver.parameters.reset = 'decline'", 1);
        assert_eq!(column(&run.rows, "/failure"), ["worker_error"]);
        assert_mentions(text(&run.rows[0]["reason"]), &["warmup"]);
    });
}

#[test]
fn the_evaluator_is_one_separate_process() {
    both_ways(|bench| {
        bench.run("run.repetitions = 2", 0);
        assert_eq!(bench.conversation("problem_evaluator"), "hello evaluate evaluate shutdown");
        assert_ne!(bench.asked("evaluate")[0]["pid"], bench.asked("execute")[0]["pid"]);
        assert_eq!(
            column(&bench.asked_of("problem_evaluator"), "/request/id"),
            ["0", "1", "2", "3"]
        );
    });
}
