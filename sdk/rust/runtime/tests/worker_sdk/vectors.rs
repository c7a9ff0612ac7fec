//! The cases of `fixtures/vectors` that concern a whole worker.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write, pipe};
use std::path::Path;
use std::thread;

use metewand_protocol::MaterializeRequest;
use metewand_runtime::worker_sdk::{
    ServeError, WorkerError, serve_dataset_materializer_on, serve_evaluator_on,
    serve_implementation_on,
};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::roles;
use crate::script::{Plain, complaint, hello, lines, materialize, outcome, parse, prepare, solve};

const ROLES: [&str; 3] = ["dataset_materializer", "implementation", "problem_evaluator"];

fn cases(file: &str, list: &str) -> Vec<Value> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../fixtures/vectors").join(file);
    let document: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    document[list].as_array().filter(|cases| !cases.is_empty()).unwrap().clone()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn serve(role: &str, from: impl Read, to: impl Write) -> Result<(), ServeError> {
    match role {
        "dataset_materializer" => serve_dataset_materializer_on(&mut roles::materialize, from, to),
        "implementation" => serve_implementation_on(&mut roles::Sum::default(), from, to),
        "problem_evaluator" => serve_evaluator_on(&mut roles::evaluate, from, to),
        _ => panic!("no role {role}"),
    }
}

fn frame_code(ending: Result<(), ServeError>) -> &'static str {
    match ending {
        Err(ServeError::Frame(error)) => error.code(),
        other => panic!("serving ended with {other:?}"),
    }
}

/// The vectors' evaluator does not offer `problem_semantics`, and a Rust one always does. So it
/// needs that field exactly where theirs refuses it.
fn with_semantics_inverted(line: &str) -> String {
    const FIELD: &str = r#""problem_semantics":{},"#;
    if line.contains(FIELD) {
        return line.replace(FIELD, "");
    }
    line.replace(r#""method":"evaluate","#, &format!(r#""method":"evaluate",{FIELD}"#))
        .replace(r#""capabilities":[]"#, r#""capabilities":["problem_semantics"]"#)
}

fn with_zero_time(line: &str) -> String {
    const KEY: &str = r#""implementation_time_ns":"#;
    match line.split_once(KEY) {
        Some((head, tail)) => format!("{head}{KEY}0{}", tail.trim_start_matches(char::is_numeric)),
        None => line.to_owned(),
    }
}

fn files_in(folder: &Path) -> Value {
    let entry = |entry: fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap())
    };
    json!(fs::read_dir(folder).unwrap().map(Result::unwrap).map(entry).collect::<BTreeMap<_, _>>())
}

fn replay(conversation: &Value) {
    let role = text(&conversation["role"]).to_owned();
    let [source, output, dataset, result] = [(); 4].map(|()| tempdir().unwrap());
    fs::write(dataset.path().join("data.json"), r#"{"values":[1,2,3]}"#).unwrap();
    let envelope = r#"{"data":{"answer":8},"files":[],"schema_version":1}"#;
    fs::write(result.path().join("result.json"), envelope).unwrap();
    let folders =
        [("$SOURCE", &source), ("$OUTPUT", &output), ("$DATASET", &dataset), ("$RESULT", &result)];
    let is_evaluator = role == "problem_evaluator";
    let fill = |line: &Value| {
        let line =
            folders.iter().fold(text(line).replace("$SDK", "metewand-rust"), |line, each| {
                line.replace(each.0, each.1.path().to_str().unwrap())
            });
        if is_evaluator { with_semantics_inverted(&line) } else { line }
    };

    let ((from_host, mut requests), (responses, to_host)) = (pipe().unwrap(), pipe().unwrap());
    let worker = thread::spawn(move || serve(&role, from_host, to_host));
    let mut responses = BufReader::new(responses).lines().map(Result::unwrap);
    for step in conversation["steps"].as_array().unwrap() {
        fs::remove_dir_all(&output).and_then(|()| fs::create_dir(&output)).unwrap();
        let request = fill(&step["request"]);
        requests.write_all(format!("{request}\n").as_bytes()).unwrap();
        let response = responses.next().unwrap();
        if let Some(code) = step.get("error") {
            let [request, response] =
                [request, response].map(|line| parse(line.as_bytes()).remove(0));
            assert_eq!((outcome(&response), &response["id"]), (text(code), &request["id"]));
            assert_ne!(text(&response["error"]["message"]), "");
        } else {
            assert_eq!(with_zero_time(&response), fill(&step["response"]));
        }
        if let Some(files) = step.get("files") {
            assert_eq!(&files_in(output.path()), files);
        }
    }
    drop(requests);
    worker.join().unwrap().unwrap();
    assert_eq!(responses.next(), None);
}

#[test]
fn conversations_give_the_same_bytes() {
    for conversation in cases("exchanges.json", "conversations") {
        println!("{}: {}", conversation["role"], conversation["name"]);
        replay(&conversation);
    }
}

#[test]
fn a_bad_frame_ends_serving_without_a_response() {
    for case in cases("errors.json", "frames") {
        let spaces = " ".repeat(case["spaces"].as_u64().unwrap_or(0).try_into().unwrap());
        let stream = spaces + text(&case["text"]);
        for role in ROLES {
            let mut responses = Vec::new();
            let code = frame_code(serve(role, stream.as_bytes(), &mut responses));
            assert_eq!((code, responses.len()), (text(&case["code"]), 0), "{}", case["name"]);
        }
    }
}

#[test]
fn identities_are_accepted_or_refused() {
    for (list, expected) in [("valid", "ok"), ("invalid", "invalid_request")] {
        for case in cases("identities.json", list) {
            let field = text(&case["field"]);
            let mut request =
                if field == "worker_id" { hello("implementation") } else { prepare() };
            request[field] = case["identity"].clone();
            let response = if field == "worker_id" {
                request["id"] = "0".into();
                let mut responses = Vec::new();
                // It ends early, since the one request is all there is.
                _ = serve("implementation", format!("{request}\n").as_bytes(), &mut responses);
                parse(&responses).remove(0)
            } else {
                solve(&mut Plain(|| Ok(())), &[request]).remove(1)
            };
            assert_eq!(outcome(&response), expected, "{case}");
        }
    }
}

#[test]
fn seeds_reach_the_callback_or_are_refused() {
    let script = lines("dataset_materializer", &[materialize("/output".as_ref())]);
    for case in [cases("seeds.json", "valid"), cases("seeds.json", "invalid")].concat() {
        let script = script.replace("seed\":11", &format!("seed\":{}", text(&case["text"])));
        let mut tell = |request: &MaterializeRequest| {
            Err(WorkerError::operation_failed(request.dataset_seed()))
        };
        let mut responses = Vec::new();
        let ending = serve_dataset_materializer_on(&mut tell, script.as_bytes(), &mut responses);
        match case["code"].as_str() {
            None => assert_eq!(complaint(&parse(&responses)[1]), case["value"].to_string()),
            Some(code @ "invalid_request") => assert_eq!(outcome(&parse(&responses)[1]), code),
            Some(code) => assert_eq!(frame_code(ending), code),
        }
    }
}
