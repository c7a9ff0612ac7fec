//! A worker for all three roles that does the least that the protocol allows.
//!
//! It uses no SDK and no JSON library, so that their cost hides none of the host's.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use sha2::{Digest, Sha256};

pub const READ_FD: &str = "METEWAND_PROTOCOL_READ_FD";
pub const WRITE_FD: &str = "METEWAND_PROTOCOL_WRITE_FD";
pub const RESULT_FILE: &str = "result.json";

const DATA: &str = "[1,2,3]";
const RESULT: &str = r#"{"data":{"answer":6},"files":[],"schema_version":1}"#;
const METRICS: &str = r#"{"data":{"error":0},"schema_version":1}"#;

/// A benchmark in which this worker plays every role.
pub fn manifest(repetitions: u32) -> Result<String> {
    let command = [&program()?, "worker"];
    manifest_with(&command, &command, repetitions)
}

/// A benchmark in which this worker only makes the dataset, and these commands do the rest.
pub fn manifest_with(
    implementation: &[&str],
    evaluator: &[&str],
    repetitions: u32,
) -> Result<String> {
    let command = json!([program()?, "worker"]);
    let (implementation, evaluator) = (json!(implementation), json!(evaluator));
    Ok(format!(
        r#"name = "overhead"

[datasets.tiny]
command = {command}

[problems.nothing]
evaluator.command = {evaluator}
result_schema = {{ type = "object", required = ["answer"], properties.answer.type = "integer" }}
metrics_schema = {{ type = "object", required = ["error"], properties.error.type = "number" }}

[implementations.subject]
command = {implementation}

[run]
repetitions = {repetitions}
"#
    ))
}

pub fn program() -> Result<String> {
    Ok(std::env::current_exe()?.to_str().context("this program's path is not UTF-8")?.to_owned())
}

/// The requests and the responses.
pub fn pipes() -> Result<(BufReader<File>, File)> {
    let requests = BufReader::new(File::open(descriptor(READ_FD)?)?);
    Ok((requests, File::options().write(true).open(descriptor(WRITE_FD)?)?))
}

pub fn serve() -> Result<()> {
    let (mut requests, mut responses) = pipes()?;
    let mut request = String::new();
    while requests.read_line(&mut request)? > 0 {
        let method = field(&request, "method")?;
        responses.write_all(answer(method, &request)?.as_bytes())?;
        if method == "shutdown" {
            break;
        }
        request.clear();
    }
    Ok(())
}

fn descriptor(variable: &str) -> Result<String> {
    let number = std::env::var(variable)
        .with_context(|| format!("a worker is started by the host, which sets {variable}"))?;
    Ok(format!("/dev/fd/{number}"))
}

fn answer(method: &str, request: &str) -> Result<String> {
    let id = field(request, "id")?;
    let mut response = match method {
        "prepare" | "reset" | "shutdown" => format!(r#"{{"id":"{id}","ok":true}}"#),
        "execute" => {
            fs::write(Path::new(field(request, "result_dir")?).join(RESULT_FILE), RESULT)?;
            format!(
                r#"{{"id":"{id}","implementation_time_ns":null,"ok":true,"result":{{"manifest":"{RESULT_FILE}"}},"statistics":{{}}}}"#
            )
        }
        "evaluate" => {
            fs::write(field(request, "metrics_path")?, METRICS)?;
            format!(r#"{{"id":"{id}","ok":true,"verdict":"not_required"}}"#)
        }
        "materialize" => {
            materialize(Path::new(field(request, "output_dir")?))?;
            format!(r#"{{"dataset":{{"manifest":"manifest.json"}},"id":"{id}","ok":true}}"#)
        }
        "hello" => {
            let worker_id = field(request, "worker_id")?;
            let offer =
                if field(request, "role")? == "implementation" { r#""one_shot""# } else { "" };
            format!(
                r#"{{"capabilities":[{offer}],"id":"{id}","ok":true,"protocol":1,"sdk":null,"worker_id":"{worker_id}"}}"#
            )
        }
        _ => bail!("the do-nothing worker has no method `{method}`"),
    };
    response.push('\n');
    Ok(response)
}

fn materialize(folder: &Path) -> Result<()> {
    let sha256: String = Sha256::digest(DATA).iter().map(|byte| format!("{byte:02x}")).collect();
    let size = DATA.len();
    let file = format!(
        r#"{{"media_type":"application/json","path":"data.json","sha256":"{sha256}","size_bytes":{size}}}"#
    );
    fs::write(folder.join("data.json"), DATA)?;
    Ok(fs::write(
        folder.join("manifest.json"),
        format!(r#"{{"complete":true,"files":[{file}],"schema_version":1}}"#),
    )?)
}

/// A string field of a request. Requests are canonical, so no space follows the colon.
fn field<'a>(request: &'a str, name: &str) -> Result<&'a str> {
    let (value, _) = request
        .split_once(&format!(r#""{name}":""#))
        .and_then(|(_, rest)| rest.split_once('"'))
        .with_context(|| format!("no `{name}` in {request}"))?;
    ensure!(!value.contains('\\'), "`{name}` holds an escape; set TMPDIR to a plainer path");
    Ok(value)
}
