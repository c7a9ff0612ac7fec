//! What each timing scope covers. The bounds follow from the order of events alone, on the clock
//! that workers share with the host, so they hold on a machine of any speed.

use crate::builder::{Bench, Plugins, both_ways, number};

/// The least time that the deed `dawdle` takes.
const DAWDLE_NS: u64 = 50_000_000;
const DAWDLER: &str = "implementations.solver.command = ['./worker.py', 'hello=dawdle', 'prepare=dawdle', 'execute=dawdle', 'reset=dawdle']";

/// The time must cover `steps` dawdles, and nothing before the end of the dawdle in `outside`
/// nor after `evaluate` arrived.
fn assert_scope(timing: &str, steps: u64, outside: (&str, &str)) {
    both_ways(|bench| {
        let manifest = format!(
            "run.timing = '{timing}'
            datasets.numbers.parameters.materialize = 'dawdle'
            problems.sum.parameters.evaluate = 'dawdle'
            {DAWDLER}"
        );
        let row = &bench.run(&manifest, 0).rows[0];
        assert_eq!(row["timing"], timing);
        let arrival = |(role, method)| {
            let entries = bench.asked_of(role);
            number(&entries.iter().find(|entry| entry["method"] == method).unwrap()["at_ns"])
        };
        let between = |earlier, later| arrival(later) - arrival(earlier) - DAWDLE_NS;

        let bounds = steps * DAWDLE_NS..=between(outside, ("problem_evaluator", "evaluate"));
        assert!(bounds.contains(&number(&row["time_ns"])), "{bounds:?} {row:#}");
        let bounds =
            DAWDLE_NS..=between(("implementation", "hello"), ("implementation", "execute"));
        assert!(bounds.contains(&number(&row["prepare_time_ns"])), "{bounds:?} {row:#}");
    });
}

/// The time of later calls must cover `steps` dawdles, and nothing before the end of the dawdle in
/// the implementation's request number `outside` nor after its last `reset` arrived.
fn assert_later_scope(timing: &str, steps: u64, outside: usize) {
    let bench = Bench::new(Plugins::BuiltIn);
    let row = &bench.run(&format!("run.timing = '{timing}'\n{DAWDLER}"), 0).rows[0];
    let start = number(&bench.asked_of("implementation")[outside]["at_ns"]) + DAWDLE_NS;
    let end = number(&bench.asked("reset").last().unwrap()["at_ns"]);
    let bounds = steps * DAWDLE_NS..=end - start;
    assert!(bounds.contains(&number(&row["later_time_ns"])), "{bounds:?} {row:#}");
}

#[test]
fn later_calls_have_the_scope_of_the_first() {
    // The requests are hello, prepare, execute, reset, prepare and so on.
    assert_later_scope("execute_only", 1, 4);
    assert_later_scope("prepare_and_execute", 2, 3);
}

#[test]
fn execute_only_leaves_out_preparation() {
    assert_scope("execute_only", 1, ("implementation", "prepare"));
}

#[test]
fn prepare_and_execute_leaves_out_the_start() {
    assert_scope("prepare_and_execute", 2, ("implementation", "hello"));
}

#[test]
fn cold_end_to_end_covers_the_start_but_not_the_dataset() {
    assert_scope("cold_end_to_end", 3, ("dataset_materializer", "materialize"));
}
