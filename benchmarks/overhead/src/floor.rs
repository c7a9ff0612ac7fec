//! The least that a host can do for an attempt: send four requests and read two files. It checks
//! and stores nothing.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::worker::{READ_FD, RESULT_FILE, WRITE_FD};

pub struct Floor {
    /// From the workers' launch to their exit.
    pub whole: Duration,
    pub executes: Vec<Duration>,
}

pub fn time(attempts: u32) -> Result<Floor> {
    let folder = tempfile::tempdir()?;
    let [dataset_dir, result_dir, metrics_dir] =
        ["dataset", "result", "metrics"].map(|name| folder.path().join(name));
    [&dataset_dir, &result_dir, &metrics_dir].into_iter().try_for_each(fs::create_dir)?;
    let (result_path, metrics_path) =
        (result_dir.join(RESULT_FILE), metrics_dir.join("metrics.json"));

    let contract = format!("mw1-problem-contract-{:064}", 0);
    let prepare = line(
        "prepare",
        json!({
            "dataset_dir": dataset_dir,
            "implementation_parameters": {},
            "implementation_seed": 0,
            "problem_contract_id": contract,
            "problem_parameters": {},
        }),
    );
    let execute = line("execute", json!({"result_dir": result_dir}));
    let evaluate = line(
        "evaluate",
        json!({
            "dataset_dir": dataset_dir,
            "metrics_path": metrics_path,
            "problem_contract_id": contract,
            "problem_parameters": {},
            "result_dir": result_dir,
        }),
    );
    let reset = line("reset", json!({}));

    let mut executes = Vec::with_capacity(attempts as usize);
    let start = Instant::now();
    let mut implementation = Worker::launch("implementation")?;
    let mut evaluator = Worker::launch("problem_evaluator")?;
    for _ in 0..attempts {
        implementation.ask(&prepare)?;
        let sent = Instant::now();
        implementation.ask(&execute)?;
        executes.push(sent.elapsed());
        fs::read(&result_path)?;
        evaluator.ask(&evaluate)?;
        fs::read(&metrics_path)?;
        // Workers are promised empty folders. Overwriting would also raise the floor, since ext4
        // starts to flush a file that was truncated and rewritten.
        fs::remove_file(&result_path)?;
        fs::remove_file(&metrics_path)?;
        implementation.ask(&reset)?;
    }
    implementation.shut_down()?;
    evaluator.shut_down()?;
    Ok(Floor { whole: start.elapsed(), executes })
}

/// With its workers, on the core that it happens to be on.
#[cfg(target_os = "linux")]
pub fn pinned(attempts: u32) -> Result<Floor> {
    use nix::sched::{CpuSet, sched_getcpu, sched_setaffinity};
    let work = move || {
        let mut core = CpuSet::new();
        core.set(sched_getcpu()?)?;
        sched_setaffinity(nix::unistd::Pid::from_raw(0), &core)?;
        time(attempts)
    };
    std::thread::spawn(work).join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn line(method: &str, mut fields: Value) -> String {
    fields["id"] = json!("0");
    fields["method"] = json!(method);
    format!("{fields}\n")
}

struct Worker {
    process: Child,
    requests: ChildStdin,
    responses: BufReader<ChildStdout>,
}

impl Worker {
    fn launch(role: &str) -> Result<Self> {
        let mut process = Command::new(std::env::current_exe()?)
            .arg("worker")
            .envs([(READ_FD, "0"), (WRITE_FD, "1")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (requests, responses) =
            process.stdin.take().zip(process.stdout.take()).context("the worker has no pipes")?;
        let mut worker = Self { process, requests, responses: BufReader::new(responses) };
        let worker_id = format!("mw1-resolved-worker-{:064}", 0);
        worker
            .ask(&line("hello", json!({"protocols": [1], "role": role, "worker_id": worker_id})))?;
        Ok(worker)
    }

    fn ask(&mut self, request: &str) -> Result<()> {
        self.requests.write_all(request.as_bytes())?;
        ensure!(
            self.responses.skip_until(b'\n')? > 0,
            "the worker ended without answering {request}"
        );
        Ok(())
    }

    fn shut_down(mut self) -> Result<()> {
        self.ask(&line("shutdown", json!({})))?;
        self.process.wait()?;
        Ok(())
    }
}
