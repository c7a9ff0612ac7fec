//! Serving on inherited descriptors. Each test starts itself again, to be the worker.

use std::io::{BufRead, BufReader, Write, pipe};
use std::os::fd::OwnedFd;
use std::process::{Child, Command, Stdio};
use std::{env, fs, thread};

use command_fds::{CommandFdExt, FdMapping};
use metewand_runtime::worker_sdk::{ServeError, WorkerResult, serve_implementation};
use serde_json::Value;

use crate::script::{Plain, execute, lines, outcome, prepare};

const READ: &str = "METEWAND_PROTOCOL_READ_FD";
const WRITE: &str = "METEWAND_PROTOCOL_WRITE_FD";
const IS_WORKER: &str = "METEWAND_TEST_IS_WORKER";

/// Runs the current test again, with these as its descriptors 10, 11, and so on.
fn start(variables: &[(&str, &str)], descriptors: Vec<OwnedFd>) -> Child {
    let mappings = descriptors.into_iter().zip(10..);
    Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap(), "--nocapture"])
        .env(IS_WORKER, "1")
        .envs(variables.iter().copied())
        .fd_mappings(
            mappings.map(|(parent_fd, child_fd)| FdMapping { parent_fd, child_fd }).collect(),
        )
        .unwrap()
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

/// The standard output and standard error of a worker that must succeed.
fn logs(worker: Child) -> [String; 2] {
    let output = worker.wait_with_output().unwrap();
    let logs = [output.stdout, output.stderr].map(|log| String::from_utf8(log).unwrap());
    assert!(output.status.success(), "{logs:?}");
    logs
}

fn serve() -> Result<(), ServeError> {
    serve_implementation(&mut Plain(|| -> WorkerResult<Value> {
        println!("a line of log");
        panic!("no convergence")
    }))
}

#[test]
fn only_the_copies_are_closed_and_the_standard_streams_stay_logs() {
    if env::var_os(IS_WORKER).is_some() {
        let open = || fs::read_dir("/dev/fd").unwrap().count();
        let before = open();
        serve().unwrap();
        assert_eq!(open(), before);
        return serve().unwrap();
    }
    let ((from_host, mut requests), (responses, to_host)) = (pipe().unwrap(), pipe().unwrap());
    let worker = start(&[(READ, "10"), (WRITE, "11")], vec![from_host.into(), to_host.into()]);
    let mut responses = BufReader::new(responses).lines();
    let script = lines("implementation", &[prepare(), execute("/result".as_ref())]);
    for _ in 0..2 {
        requests.write_all(script.as_bytes()).unwrap();
        for expected in ["ok", "ok", "operation_failed", "ok"] {
            let response = serde_json::from_str(&responses.next().unwrap().unwrap()).unwrap();
            assert_eq!(outcome(&response), expected);
        }
    }
    let [stdout, stderr] = logs(worker);
    assert!(stdout.contains("a line of log") && !stdout.contains("\"id\""), "{stdout}");
    assert!(stderr.contains("panicked at") && stderr.contains("no convergence"), "{stderr}");
}

#[test]
fn bad_descriptors_end_serving_with_no_fallback_to_the_standard_streams() {
    if env::var_os(IS_WORKER).is_some() {
        return eprintln!("{}", serve().unwrap_err());
    }
    let cases: [(&[_], _); 8] = [
        (&[], "READ_FD is not set"),
        (&[(READ, "10")], "WRITE_FD is not set"),
        (&[(READ, "ten"), (WRITE, "11")], "READ_FD is not a descriptor's number"),
        (&[(READ, "-1"), (WRITE, "11")], "READ_FD is not a descriptor's number"),
        (&[(READ, "10"), (WRITE, "999")], "WRITE_FD is not an open descriptor"),
        (&[(READ, "10"), (WRITE, "12")], "WRITE_FD is not a pipe"),
        (&[(READ, "10"), (WRITE, "10")], "WRITE_FD names the pipe that requests come on"),
        (&[(READ, "11"), (WRITE, "10")], "a pipe to the host failed"),
    ];
    for (variables, expected) in cases {
        let (reader, writer) = (pipe().unwrap().0, pipe().unwrap().1);
        let descriptors = vec![reader.into(), writer.into(), tempfile::tempfile().unwrap().into()];
        let [_, stderr] = logs(start(variables, descriptors));
        assert!(stderr.contains(expected), "{variables:?}: {stderr}");
    }
}
