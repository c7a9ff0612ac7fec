//! Plays the host: sends prepared requests over borrowed streams, and collects the responses.

use std::path::Path;

use metewand_protocol::PrepareRequest;
use metewand_runtime::worker_sdk::{
    Evaluator, Implementation, ServeError, WorkerResult, serve_evaluator_on,
    serve_implementation_on,
};
use serde::Serialize;
use serde_json::{Value, json};

pub fn contract() -> String {
    format!("mw1-problem-contract-{:064}", 7)
}

pub fn hello(role: &str) -> Value {
    let worker_id = format!("mw1-resolved-worker-{:064}", 1);
    json!({"method": "hello", "protocols": [1], "role": role, "worker_id": worker_id})
}

pub fn bare(method: &str) -> Value {
    json!({"method": method})
}

pub fn materialize(output: &Path) -> Value {
    json!({
        "method": "materialize", "source_dir": "/source", "dataset_parameters": {"n": 3},
        "dataset_seed": 11, "output_dir": output,
    })
}

pub fn prepare() -> Value {
    json!({
        "method": "prepare", "dataset_dir": "/dataset", "problem_contract_id": contract(),
        "problem_parameters": {"offset": 2}, "implementation_parameters": {"depth": 4},
        "implementation_seed": 13,
    })
}

pub fn execute(result: &Path) -> Value {
    json!({"method": "execute", "result_dir": result})
}

pub fn evaluate(metrics: &Path) -> Value {
    json!({
        "method": "evaluate", "dataset_dir": "/dataset", "problem_contract_id": contract(),
        "problem_parameters": {"offset": 2}, "result_dir": "/result", "metrics_path": metrics,
        "problem_semantics": {"tolerance": 0.5},
    })
}

/// The requests as lines, between `hello` and `shutdown`, each with its index as its ID.
pub fn lines(role: &str, requests: &[Value]) -> String {
    let all = [&[hello(role)], requests, &[bare("shutdown")]].concat();
    let line = |(index, mut request): (usize, Value)| {
        request["id"] = index.to_string().into();
        format!("{request}\n")
    };
    all.into_iter().enumerate().map(line).collect()
}

pub fn parse(responses: &[u8]) -> Vec<Value> {
    serde_json::Deserializer::from_slice(responses).into_iter().map(Result::unwrap).collect()
}

/// Every response: that to `hello` is at 0, so `requests` are answered from 1 on.
pub fn converse(
    role: &str,
    requests: &[Value],
    serve: impl FnOnce(&[u8], &mut Vec<u8>) -> Result<(), ServeError>,
) -> Vec<Value> {
    let mut responses = Vec::new();
    serve(lines(role, requests).as_bytes(), &mut responses).unwrap();
    let responses = parse(&responses);
    assert_eq!(responses.len(), requests.len() + 2);
    responses
}

pub fn solve(solver: &mut impl Implementation, requests: &[Value]) -> Vec<Value> {
    converse("implementation", requests, |from, to| serve_implementation_on(solver, from, to))
}

/// The response to one prepared `execute`.
pub fn solve_once(solver: &mut impl Implementation, result: &Path) -> Value {
    solve(solver, &[prepare(), execute(result)]).remove(2)
}

pub fn judge(evaluator: &mut impl Evaluator, requests: &[Value]) -> Vec<Value> {
    converse("problem_evaluator", requests, |from, to| serve_evaluator_on(evaluator, from, to))
}

/// `ok`, or the failure's code.
pub fn outcome(response: &Value) -> &str {
    if response["ok"] == true { "ok" } else { response["error"]["code"].as_str().unwrap() }
}

/// The message of what must be an `operation_failed`.
#[track_caller]
pub fn complaint(response: &Value) -> &str {
    assert_eq!(outcome(response), "operation_failed", "{response}");
    response["error"]["message"].as_str().unwrap()
}

/// An implementation that overrides nothing, and solves by calling a closure.
pub struct Plain<F>(pub F);

impl<T: Serialize, F: FnMut() -> WorkerResult<T>> Implementation for Plain<F> {
    type Output = T;

    fn prepare(&mut self, _: &PrepareRequest) -> WorkerResult<()> {
        Ok(())
    }

    fn execute(&mut self) -> WorkerResult<T> {
        self.0()
    }
}
