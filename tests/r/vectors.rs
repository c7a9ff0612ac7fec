//! Holds the R SDK against the shared vectors, playing the host over standard input and output.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::builder::{assert_mentions, files_below, repository, text};

fn cases(file: &str, list: &str) -> Vec<Value> {
    let vectors = fs::read(repository().join(format!("fixtures/vectors/{file}.json"))).unwrap();
    let vectors: Value = serde_json::from_slice(&vectors).unwrap();
    vectors[list].as_array().filter(|cases| !cases.is_empty()).unwrap().clone()
}

fn rscript(script: &str) -> Command {
    let sdk = repository().join("sdk/r");
    let mut command = Command::new("Rscript");
    command.args(["--vanilla", "--default-packages=NULL"]).arg(sdk.join("tests").join(script));
    command.env("METEWAND_R_SDK", sdk);
    command
}

struct Worker(Child);

impl Worker {
    fn start(role: &str) -> Self {
        let mut command = rscript("sum-workers.R");
        command.env("METEWAND_PROTOCOL_READ_FD", "0").env("METEWAND_PROTOCOL_WRITE_FD", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self(command.arg(role).spawn().unwrap())
    }

    fn greeted(role: &str) -> Self {
        let mut worker = Self::start(role);
        let identity = format!("mw1-resolved-worker-{}", "a".repeat(64));
        assert_eq!(worker.outcome(&hello(role, &identity)), "ok");
        worker
    }

    /// A worker that has given up reads no further, which `finish` then shows.
    fn send(&mut self, content: &str) {
        let _ = self.0.stdin.as_mut().unwrap().write_all(content.as_bytes());
    }

    fn exchange(&mut self, request: &str) -> String {
        self.send(&format!("{request}\n"));
        let mut line = String::new();
        BufReader::new(self.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        line
    }

    fn outcome(&mut self, request: &str) -> String {
        let response: Value = serde_json::from_str(&self.exchange(request)).unwrap();
        if response["ok"] == true { "ok" } else { text(&response["error"]["code"]) }.to_owned()
    }

    /// Ends the requests and gives the log. Serving must end with this fault, or with none.
    fn finish(self, fault: Option<&str>) -> String {
        let output = self.0.wait_with_output().unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.success(), &*output.stdout), (fault.is_none(), &[][..]), "{log}");
        if let Some(code) = fault {
            assert_mentions(&log, &[&format!("ended by {code}")]);
        }
        log
    }
}

fn hello(role: &str, identity: &str) -> String {
    json!({"id": "0", "method": "hello", "protocols": [1], "role": role, "worker_id": identity})
        .to_string()
}

fn folder_with(name: &str, content: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), content).unwrap();
    folder
}

fn dataset() -> tempfile::TempDir {
    folder_with("data.json", r#"{"values":[1,2,3]}"#)
}

fn prepare(dataset: &tempfile::TempDir, contract: &str, seed: &str) -> String {
    let request = json!({
        "id": "1", "method": "prepare", "dataset_dir": dataset.path(),
        "problem_contract_id": contract, "problem_parameters": {"offset": 2},
        "implementation_parameters": {}, "implementation_seed": "$SEED",
    });
    request.to_string().replace("\"$SEED\"", seed)
}

#[test]
#[ignore = "needs R"]
fn json_is_read_strictly_and_written_canonically() {
    let output = rscript("json.R").arg(repository().join("fixtures/vectors")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
#[ignore = "needs R"]
fn a_damaged_array_is_refused_with_a_reason() {
    let output = rscript("npy.R").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
#[ignore = "needs R"]
fn a_broken_frame_ends_serving_without_a_response() {
    for case in cases("errors", "frames") {
        let mut worker = Worker::greeted("implementation");
        let spaces = " ".repeat(case["spaces"].as_u64().unwrap_or(0).try_into().unwrap());
        worker.send(&(spaces + text(&case["text"])));
        worker.finish(Some(text(&case["code"])));
    }
}

#[test]
#[ignore = "needs R"]
fn identities_are_checked() {
    let (mut solver, dataset) = (Worker::greeted("implementation"), dataset());
    for (list, expected) in [("valid", "ok"), ("invalid", "invalid_request")] {
        for case in cases("identities", list) {
            let identity = case["identity"].to_string();
            let outcome = if case["field"] == "worker_id" {
                let mut worker = Worker::start("implementation");
                let outcome =
                    worker.outcome(&hello("implementation", "?").replace("\"?\"", &identity));
                worker.finish((expected == "ok").then_some("early_eof"));
                outcome
            } else {
                solver.outcome(&prepare(&dataset, "?", "1").replace("\"?\"", &identity))
            };
            assert_eq!(outcome, expected, "{case}");
        }
    }
    solver.finish(Some("early_eof"));
}

#[test]
#[ignore = "needs R"]
fn only_valid_seeds_reach_the_callback() {
    let (contract, dataset) = (format!("mw1-problem-contract-{}", "b".repeat(64)), dataset());
    let mut solver = Worker::greeted("implementation");
    let mut expected = Vec::new();
    for case in [cases("seeds", "valid"), cases("seeds", "invalid")].concat() {
        let request = prepare(&dataset, &contract, text(&case["text"]));
        match case["code"].as_str() {
            None => {
                assert_eq!(solver.outcome(&request), "ok", "{case}");
                expected.push(format!("seed {}", case["value"]));
            }
            Some(code @ "invalid_request") => assert_eq!(solver.outcome(&request), code, "{case}"),
            fault => {
                let mut worker = Worker::greeted("implementation");
                assert_eq!(worker.exchange(&request), "", "{case}");
                worker.finish(fault);
            }
        }
    }
    let log = solver.finish(Some("early_eof"));
    assert_eq!(log.lines().filter(|line| line.starts_with("seed")).collect::<Vec<_>>(), expected);
}

#[test]
#[ignore = "needs R"]
fn conversations_go_as_recorded() {
    for conversation in cases("exchanges", "conversations") {
        let mut worker = Worker::start(text(&conversation["role"]));
        conversation["steps"].as_array().unwrap().iter().for_each(|step| take(step, &mut worker));
        worker.finish(None);
    }
}

fn take(step: &Value, worker: &mut Worker) {
    let [source, output] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let envelope = r#"{"data":{"answer":8},"files":[],"schema_version":1}"#;
    let (dataset, result) = (dataset(), folder_with("result.json", envelope));
    let folders =
        [("$SOURCE", &source), ("$OUTPUT", &output), ("$DATASET", &dataset), ("$RESULT", &result)];
    let request =
        folders.iter().fold(text(&step["request"]).to_owned(), |request, (name, folder)| {
            request.replace(name, folder.path().to_str().unwrap())
        });
    let line = worker.exchange(&request);
    let response: Value = serde_json::from_str(&line).unwrap();
    if let Some(expected) = step["response"].as_str() {
        let time = format!("_ns\":{}", response["implementation_time_ns"].as_u64().unwrap_or(0));
        assert_eq!(line.replace(&time, "_ns\":0"), expected.replace("$SDK", "metewand-r") + "\n");
    } else {
        let id = &serde_json::from_str::<Value>(&request).unwrap()["id"];
        let message = text(&response["error"]["message"]);
        assert!(!message.is_empty());
        let error = json!({"code": step["error"], "message": message});
        assert_eq!(response, json!({"id": id, "ok": false, "error": error}), "{request}");
    }
    if let Some(expected) = step.get("files") {
        let files = files_below(output.path()).into_iter().map(|path| {
            let name = path.file_name().unwrap().to_str().unwrap().to_owned();
            (name, fs::read_to_string(path).unwrap())
        });
        assert_eq!(&files.collect::<Value>(), expected);
    }
}
