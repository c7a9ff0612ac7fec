//! The two ways to a curve: `stepping` and `fresh_sequence`.

use std::path::Path;

use metewand_protocol::{PrepareRequest, json::Object};
use metewand_runtime::worker_sdk::{
    FreshSequence, Implementation, Progress, Stepper, WorkerError, WorkerResult, read_json,
    serve_stepper_on,
};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::script::{Plain, bare, converse, execute, outcome, prepare, solve};

/// Counts to five.
#[derive(Default)]
struct Counter {
    count: u64,
    fails_at: Option<u64>,
    panics_at: Option<u64>,
}

impl Stepper for Counter {
    type Output = Value;

    fn prepare(&mut self, _: &PrepareRequest) -> WorkerResult<()> {
        self.count = 0;
        Ok(())
    }

    fn step(&mut self) -> WorkerResult<Progress> {
        self.count += 1;
        assert_ne!(Some(self.count), self.panics_at);
        match self.count {
            count if Some(count) == self.fails_at => Err(WorkerError::operation_failed("stuck")),
            5 => Ok(Progress::Finished),
            _ => Ok(Progress::Unfinished),
        }
    }

    fn snapshot(&self) -> WorkerResult<Value> {
        Ok(json!({"count": self.count}))
    }

    fn statistics(&self, _: &Value) -> WorkerResult<Value> {
        Ok(json!({"left": 5 - self.count}))
    }
}

fn step_through(mut counter: Counter, requests: &[Value]) -> Vec<Value> {
    converse("implementation", requests, |from, to| serve_stepper_on(&mut counter, from, to))
}

fn advance(steps: u64) -> Value {
    json!({"method": "advance", "steps": steps})
}

fn snapshot(result: &Path) -> Value {
    json!({"method": "snapshot", "result_dir": result})
}

fn count_in(result: &Path) -> Value {
    read_json(result.join("result.json")).unwrap()["data"]["count"].clone()
}

#[test]
fn a_stepper_goes_on_after_a_snapshot_and_never_past_its_end() {
    let [early, late] = [(); 2].map(|()| tempdir().unwrap());
    let responses = step_through(
        Counter::default(),
        &[
            prepare(),
            advance(2),
            snapshot(early.path()),
            advance(9),
            advance(1),
            snapshot(late.path()),
            prepare(),
            advance(1),
        ],
    );
    assert_eq!(responses[0]["capabilities"], json!(["one_shot", "stepping"]));
    let strides =
        [2, 4, 5, 8].map(|at| json!([responses[at]["steps_done"], responses[at]["finished"]]));
    assert_eq!(json!(strides), json!([[2, false], [3, true], [0, true], [1, false]]));
    assert_eq!(responses[3]["statistics"], json!({"left": 3}));
    assert_eq!([count_in(early.path()), count_in(late.path())], [2, 5]);
}

#[test]
fn execute_takes_a_stepper_to_its_end() {
    let result = tempdir().unwrap();
    let responses =
        step_through(Counter::default(), &[prepare(), execute(result.path()), advance(1)]);
    assert_eq!(count_in(result.path()), 5);
    assert_eq!(outcome(&responses[3]), "invalid_request");
}

#[test]
fn a_failed_step_or_a_reset_leaves_nothing_prepared() {
    let result = tempdir().unwrap();
    let script = [
        (advance(1), "invalid_request"),
        (prepare(), "ok"),
        (advance(3), "operation_failed"),
        (snapshot(result.path()), "invalid_request"),
        (prepare(), "ok"),
        (advance(1), "ok"),
        (bare("reset"), "unsupported_operation"),
        (advance(1), "invalid_request"),
    ];
    let (requests, expected): (Vec<_>, Vec<_>) = script.into_iter().unzip();
    for (fails_at, panics_at) in [(Some(2), None), (None, Some(2))] {
        let responses = step_through(Counter { count: 0, fails_at, panics_at }, &requests);
        assert_eq!(responses[1..=8].iter().map(outcome).collect::<Vec<_>>(), expected);
    }
}

struct Restarting;

impl Implementation for Restarting {
    type Output = Value;

    fn prepare(&mut self, _: &PrepareRequest) -> WorkerResult<()> {
        Ok(())
    }

    fn execute(&mut self) -> WorkerResult<Value> {
        Ok(json!({"count": 100}))
    }

    fn fresh_sequence(&mut self) -> Option<&mut dyn FreshSequence<Value>> {
        Some(self)
    }
}

impl FreshSequence<Value> for Restarting {
    fn execute_with(&mut self, control: &Object) -> WorkerResult<Value> {
        Ok(json!({"count": control["max_iter"]}))
    }
}

#[test]
fn only_an_implementation_that_opts_in_takes_a_control() {
    let [with, without] = [(); 2].map(|()| tempdir().unwrap());
    let mut controlled = execute(with.path());
    controlled["observation_control"] = json!({"max_iter": 8});
    let requests = [prepare(), controlled, prepare(), execute(without.path()), advance(1)];

    let responses = solve(&mut Restarting, &requests);
    assert_eq!(responses[0]["capabilities"], json!(["one_shot", "fresh_sequence"]));
    assert_eq!(responses[2]["observation_control"], json!({"max_iter": 8}));
    assert_eq!(responses[4].get("observation_control"), None);
    assert_eq!([count_in(with.path()), count_in(without.path())], [8, 100]);

    let responses = solve(&mut Plain(|| Ok(json!({}))), &requests);
    assert_eq!(responses[0]["capabilities"], json!(["one_shot"]));
    assert_eq!(outcome(&responses[2]), "invalid_request");
    assert_eq!(outcome(&responses[5]), "unsupported_operation");
}
