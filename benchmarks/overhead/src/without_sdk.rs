//! The work of `with_sdk`, with serde_json and ordinary files. It checks nothing.

use std::fs;
use std::io::{BufRead, Write};
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::{Value, from_slice, from_value, json, to_vec};

use crate::worker::{self, RESULT_FILE};

pub fn serve(role: &str) -> Result<()> {
    let (requests, mut responses) = worker::pipes()?;
    let mut values = Vec::new();
    for line in requests.lines() {
        let mut request: Value = serde_json::from_str(&line?)?;
        let mut response = answer(role, &request, &mut values)?;
        response["id"] = request["id"].take();
        response["ok"] = true.into();
        let mut line = to_vec(&response)?;
        line.push(b'\n');
        responses.write_all(&line)?;
        if request["method"] == "shutdown" {
            break;
        }
    }
    Ok(())
}

fn answer(role: &str, request: &Value, values: &mut Vec<i64>) -> Result<Value> {
    let path = |name: &str| request[name].as_str().map(Path::new).context("a path is missing");
    Ok(match request["method"].as_str() {
        Some("prepare") => {
            *values = from_slice(&fs::read(path("dataset_dir")?.join("data.json"))?)?;
            json!({})
        }
        Some("execute") => {
            let start = Instant::now();
            let data = json!({"answer": values.iter().sum::<i64>()});
            let elapsed = u64::try_from(start.elapsed().as_nanos())?;
            let envelope = json!({"schema_version": 1, "data": data, "files": []});
            fs::write(path("result_dir")?.join(RESULT_FILE), to_vec(&envelope)?)?;
            let result = json!({"manifest": RESULT_FILE});
            json!({"result": result, "statistics": {}, "implementation_time_ns": elapsed})
        }
        Some("evaluate") => {
            let result: Value = from_slice(&fs::read(path("result_dir")?.join(RESULT_FILE))?)?;
            let error = from_value::<i64>(result["data"]["answer"].clone())?.abs_diff(6);
            let envelope = json!({"schema_version": 1, "data": {"error": error}});
            fs::write(path("metrics_path")?, to_vec(&envelope)?)?;
            json!({"verdict": if error == 0 { "reached" } else { "invalid" }})
        }
        Some("reset") => {
            values.clear();
            json!({})
        }
        Some("hello") => {
            let offers = Vec::from_iter((role == "implementation").then_some("one_shot"));
            let worker = &request["worker_id"];
            json!({"protocol": 1, "worker_id": worker, "sdk": null, "capabilities": offers})
        }
        _ => json!({}),
    })
}
