//! The order of an implementation's callbacks, the state between them, and its clock.

use std::path::Path;
use std::time::Instant;

use metewand_protocol::{CheckApplicabilityRequest, Digest, PrepareRequest};
use metewand_runtime::worker_sdk::{
    CheckApplicability, Implementation, WorkerError, WorkerResult, write_result,
};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::script::{Plain, bare, contract, execute, outcome, prepare, solve, solve_once};

/// Overrides every callback, and notes when each one began and ended.
#[derive(Default)]
struct Probe {
    calls: Vec<(&'static str, Instant, Instant)>,
    /// The index of a call that goes wrong, by a panic if `panics`.
    fails_at: Option<usize>,
    panics: bool,
    seen: Value,
}

impl Probe {
    fn call(&mut self, name: &'static str) -> WorkerResult<()> {
        let (start, fails) = (Instant::now(), self.fails_at == Some(self.calls.len()));
        // Enough work to show in the SDK's figure, if it were counted.
        std::hint::black_box(Digest::of(&vec![0; 4 << 20]));
        self.calls.push((name, start, Instant::now()));
        assert!(!(fails && self.panics), "{name}");
        if fails { Err(WorkerError::operation_failed(name)) } else { Ok(()) }
    }
}

impl Implementation for Probe {
    type Output = ();

    fn prepare(&mut self, request: &PrepareRequest) -> WorkerResult<()> {
        self.seen = json!([
            request.dataset_dir(),
            request.problem_contract_id().as_str(),
            request.problem_parameters(),
            request.implementation_parameters(),
            request.implementation_seed(),
        ]);
        self.call("prepare")
    }

    fn execute(&mut self) -> WorkerResult<()> {
        self.call("execute")
    }

    fn statistics(&mut self, (): &()) -> WorkerResult<Value> {
        self.call("statistics").map(|()| json!({}))
    }

    fn result(&mut self, (): ()) -> WorkerResult<Value> {
        self.call("result").map(|()| json!({}))
    }

    fn write_result(&mut self, (): (), directory: &Path) -> WorkerResult<String> {
        let data = self.result(())?;
        self.call("write_result")?;
        write_result(directory, data)
    }

    fn reset(&mut self) -> WorkerResult<()> {
        self.call("reset")
    }

    fn shutdown(&mut self) -> WorkerResult<()> {
        self.call("shutdown")
    }

    fn applicability(&mut self) -> Option<&mut dyn CheckApplicability> {
        Some(self)
    }
}

impl CheckApplicability for Probe {
    fn check_applicability(
        &mut self,
        request: &CheckApplicabilityRequest,
    ) -> WorkerResult<Option<String>> {
        Ok(request.problem_parameters().get("sparse").map(|_| "dense only".to_owned()))
    }
}

fn check_applicability(parameters: Value) -> Value {
    json!({
        "method": "check_applicability", "dataset_dir": "/dataset", "dataset_manifest": "m.json",
        "problem_contract_id": contract(), "problem_parameters": parameters,
        "implementation_parameters": {},
    })
}

/// The outcomes of `requests` when a call goes wrong, which an error and a panic must share.
fn outcomes_when_failing_at(call: usize, requests: &[Value]) -> String {
    let [by_error, by_panic] = [false, true].map(|panics| {
        let responses =
            solve(&mut Probe { fails_at: Some(call), panics, ..Probe::default() }, requests);
        responses[1..=requests.len()].iter().map(outcome).collect::<Vec<_>>().join(" ")
    });
    assert_eq!(by_error, by_panic);
    by_error
}

#[test]
fn callbacks_run_in_order_and_see_the_whole_request() {
    let (folder, mut probe) = (tempdir().unwrap(), Probe::default());
    let responses = solve(&mut probe, &[prepare(), execute(folder.path()), bare("reset")]);
    assert_eq!(responses.iter().map(outcome).collect::<Vec<_>>(), ["ok"; 5]);
    assert_eq!(
        probe.calls.iter().map(|call| call.0).collect::<Vec<_>>(),
        ["prepare", "execute", "statistics", "result", "write_result", "reset", "shutdown"]
    );
    assert_eq!(probe.seen, json!(["/dataset", contract(), {"offset": 2}, {"depth": 4}, 13]));
}

#[test]
fn the_clock_covers_execute_and_no_other_callback() {
    let (folder, mut probe) = (tempdir().unwrap(), Probe::default());
    let reported = solve_once(&mut probe, folder.path())["implementation_time_ns"].as_u64();
    let [(_, _, prepared), (_, began, ended), (_, next, _), ..] = probe.calls[..] else {
        panic!("too few calls")
    };
    let bounds = (ended - began).as_nanos()..=(next - prepared).as_nanos();
    assert!(bounds.contains(&reported.unwrap().into()), "{reported:?} is not in {bounds:?}");
}

#[test]
fn an_execution_consumes_the_preparation_wherever_it_fails() {
    let folder = tempdir().unwrap();
    let run = || execute(folder.path());
    for call in 1..=4 {
        assert_eq!(
            outcomes_when_failing_at(call, &[prepare(), run(), run(), prepare(), run(), run()]),
            "ok operation_failed invalid_request ok ok invalid_request"
        );
    }
}

#[test]
fn a_failed_preparation_or_reset_leaves_nothing_prepared() {
    for second in [prepare(), bare("reset")] {
        assert_eq!(
            outcomes_when_failing_at(1, &[prepare(), second, execute("/result".as_ref())]),
            "ok operation_failed invalid_request"
        );
    }
}

#[test]
fn a_failed_shutdown_is_reported_and_ends_serving() {
    let responses = solve(&mut Probe { fails_at: Some(0), ..Probe::default() }, &[]);
    assert_eq!(outcome(&responses[1]), "operation_failed");
}

#[test]
fn by_default_only_one_shot_is_offered_reset_is_unsupported_and_shutdown_succeeds() {
    let requests =
        [check_applicability(json!({})), prepare(), bare("reset"), execute("/result".as_ref())];
    let responses = solve(&mut Plain(|| Ok(())), &requests);
    assert_eq!(responses[0]["capabilities"], json!(["one_shot"]));
    assert_eq!(responses[0]["sdk"], json!({"name": "metewand-rust", "version": "0.1.0"}));
    assert_eq!(
        responses[1..].iter().map(outcome).collect::<Vec<_>>(),
        ["unsupported_operation", "ok", "unsupported_operation", "invalid_request", "ok"]
    );
}

#[test]
fn applicability_is_offered_with_its_hook() {
    let requests = [json!({}), json!({"sparse": true})].map(check_applicability);
    let responses = solve(&mut Probe::default(), &requests);
    assert_eq!(responses[0]["capabilities"], json!(["one_shot", "applicability"]));
    assert_eq!(responses[1]["outcome"], "applicable");
    assert_eq!(responses[2]["outcome"], "not_applicable");
    assert_eq!(responses[2]["reason"], "dense only");
}
