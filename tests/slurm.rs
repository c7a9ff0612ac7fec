//! `host run --slurm`, against a real Slurm of one node on loopback.

mod options;
mod queues;

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use nix::sys::signal::Signal;
use serde_json::json;

use crate::builder::{Bench, Plugins, Running, assert_has, assert_mentions, column, wait_until};
use crate::shards::{DEFAULT_SETTINGS, MANIFEST, assert_five_repetitions_in_one_group, essence};

struct Cluster {
    bench: Bench,
    _daemons: Vec<Running>,
}

impl Cluster {
    fn start() -> Self {
        Self::with_node("CPUs=2")
    }

    fn with_node(processors: &str) -> Self {
        let bench = Bench::new(Plugins::BuiltIn);
        let dir = bench.home().join("slurm");
        fs::create_dir_all(dir.join("spool")).unwrap();
        let host = nix::unistd::gethostname().unwrap().into_string().unwrap();
        let (host, place) = (host.split('.').next().unwrap(), dir.display());
        let [controller, node] = [(); 2]
            .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
            .map(|listener| listener.local_addr().unwrap().port());
        let configuration = format!(
            "ClusterName=test
            SlurmctldHost={host}(127.0.0.1)
            SlurmctldPort={controller}
            SlurmdPort={node}
            CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
            AuthType=auth/none
            CredType=cred/none
            ProctrackType=proctrack/linuxproc
            TaskPlugin=task/none
            MpiDefault=none
            SelectType=select/cons_tres
            SlurmdParameters=config_overrides
            SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
            MaxArraySize=3
            StateSaveLocation={place}
            SlurmdSpoolDir={place}/spool
            SlurmctldPidFile={place}/controller.pid
            SlurmdPidFile={place}/node.pid
            NodeName={host} NodeAddr=127.0.0.1 {processors} RealMemory=4000
            PartitionName=main Nodes=ALL Default=YES State=UP
            PartitionName=other Nodes=ALL State=UP
            "
        );
        fs::write(dir.join("slurm.conf"), configuration).unwrap();
        let mut cluster = Self { bench, _daemons: Vec::new() };
        cluster._daemons = ["slurmctld", "slurmd"]
            .map(|daemon| Running::start(cluster.command(daemon).arg("-D")))
            .into();
        wait_until("the node to be idle", || {
            cluster.says("sinfo", "--noheader --format=%T") == "idle"
        });
        cluster
    }

    fn command(&self, program: &str) -> Command {
        let mut command = self.bench.command(program);
        command.env("SLURM_CONF", self.bench.home().join("slurm/slurm.conf"));
        command
    }

    fn says(&self, program: &str, arguments: &str) -> String {
        String::from_utf8(self.command(program).args(arguments.split(' ')).output().unwrap().stdout)
            .unwrap()
            .trim()
            .to_owned()
    }

    fn metewand(&self, arguments: &str) -> Running {
        self.metewand_with(&[], arguments)
    }

    fn metewand_with(&self, variables: &[(&str, &str)], arguments: &str) -> Running {
        let mut command = self.command(env!("CARGO_BIN_EXE_metewand"));
        Running::start(command.envs(variables.iter().copied()).args(arguments.split(' ')))
    }

    fn submissions(&self) -> usize {
        let jobs = self.says("squeue", "--noheader --states=all --format=%j");
        jobs.lines().collect::<std::collections::HashSet<_>>().len()
    }

    fn release(&self) {
        self.says(
            "scontrol",
            &format!("release {}", self.says("squeue", "--noheader --format=%F")),
        );
    }

    fn await_empty_queue(&self) {
        wait_until("the queue to empty", || self.says("squeue", "--noheader").is_empty());
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.says("scancel", "--me");
        if !std::thread::panicking() {
            self.await_empty_queue();
        }
    }
}

#[test]
#[ignore = "needs Slurm, and root"]
fn a_cluster_gives_the_rows_of_a_local_run_and_they_stay_current() {
    let cluster = Cluster::start();
    let bench = &cluster.bench;
    bench.write(&format!(
        "slurm = {{ partition = 'main', time = '5', shards = 50 }}\n{}",
        MANIFEST.replace("seeds = 2", "seeds = 2, memory = '200MiB'")
    ));
    let said = cluster.metewand("host run --slurm").wait(0);
    assert_mentions(&said.stderr, &["24 attempts in 3 tasks"]);
    assert_mentions(&said.stdout, &["24 ok"]);
    assert_eq!(bench.asked("materialize").len(), 4, "a task made a dataset again");
    assert_eq!(
        cluster.says("squeue", "--noheader --states=all --format=%m/%C").lines().next(),
        Some("1224M/1")
    );
    let rows = bench.export(&[]);

    bench.edit_store(
        ".metewand",
        "UPDATE runs SET record = json_set(record, '$.machine_kind', 'a compute node')",
    );
    assert_has(
        &cluster.metewand("plan --slurm --output json").wait(0).json(),
        json!({"to_run": 0, "reused": 24}),
    );
    assert_mentions(
        &cluster.metewand("host run --slurm").wait(0).stderr,
        &["measured 0, reused 24"],
    );
    assert_eq!(column(&bench.export(&[]), "/machine"), ["a compute node"; 24]);
    assert_eq!(cluster.submissions(), 1);

    assert_eq!(essence(&bench.finish(bench.start(&["run"]), 0).rows), essence(&rows));
}

#[test]
#[ignore = "needs Slurm, and root"]
fn a_cancelled_task_keeps_what_it_finished_and_the_next_run_submits_the_rest() {
    let cluster = Cluster::start();
    let bench = &cluster.bench;
    bench.write(
        "slurm.shards = 1
        run = { repetitions = 5, reuse_workers = false }
        implementations.solver.parameters.execute = ['', '', 'wait']",
    );
    cluster.metewand("host run --slurm --detach").wait(0);
    wait_until("the third attempt", || bench.asked("execute").len() == 3);
    cluster.says("scancel", "--partition=main");
    cluster.await_empty_queue();
    assert!(!bench.has_live_worker());

    let status = cluster.metewand("status --output json").wait(0);
    assert_has(&status.json()["counts"], json!({"planned": 5, "ok": 2, "failed": 0}));
    assert_mentions(&status.stderr, &["task 0 ended early"]);
    let kept = column(&bench.export(&[]), "/attempt_id");

    bench.release();
    assert_mentions(
        &cluster.metewand("host run --slurm").wait(0).stderr,
        &["3 attempts in 1 task"],
    );
    let rows = bench.export(&[]);
    assert_eq!(column(&rows, "/repetition"), [0, 1, 2, 3, 4]);
    assert_eq!(column(&rows[..2], "/attempt_id"), kept);
}

#[test]
#[ignore = "needs Slurm, and root"]
fn jobs_outlast_their_submitter_and_run_the_sources_as_submitted() {
    let cluster = Cluster::start();
    let bench = &cluster.bench;
    bench.write("slurm.sbatch = ['--hold']\nrun = { repetitions = 2, reuse_workers = false }");
    let submitter = cluster.metewand("host run --slurm");
    wait_until("the submitter to wait", || submitter.output().stderr.contains("tasks left"));
    submitter.signal(Signal::SIGINT);
    assert_mentions(&submitter.wait(130).stderr, &["2 Slurm tasks", "scancel --name metewand-"]);
    assert_eq!(cluster.metewand("status --output json").wait(0).json()["state"], "running");

    let second = cluster.metewand("host run --slurm");
    wait_until("the jobs to be taken up", || second.output().stderr.contains("tasks left"));
    cluster.release();
    assert_mentions(&second.wait(0).stdout, &["2 ok"]);
    assert_eq!(cluster.submissions(), 1);

    cluster.metewand("host run --slurm --detach --fresh").wait(0);
    let cleaned = cluster.metewand("clean").wait(0);
    assert_mentions(&cleaned.stderr, &["Slurm tasks"]);
    assert_mentions(&cleaned.stdout, &["dropped 0 attempts"]);
    bench.file("worker.py", "raise SystemExit('edited after the submission')");
    bench.file("metewand.toml", "no manifest any more");
    cluster.release();
    cluster.await_empty_queue();
    assert_has(
        &cluster.metewand("status --output json").wait(0).json()["counts"],
        json!({"planned": 2, "ok": 2}),
    );
    assert_eq!(bench.asked("execute").len(), 4);
    assert!(!bench.dir.join(".metewand/metewand-slurm").exists());
}

#[test]
#[ignore = "needs Slurm, and root"]
fn the_same_command_takes_up_a_detached_run_but_does_not_repeat_a_finished_one() {
    let cluster = Cluster::start();
    let bench = &cluster.bench;
    bench.write_verbatim(&format!(
        "slurm = {{ shards = 2, sbatch = ['--hold'] }}{DEFAULT_SETTINGS}"
    ));
    cluster.metewand("host run --slurm --detach").wait(0);
    let mut second = cluster.metewand("host run --slurm");
    wait_until("the jobs to be taken up", || {
        second.assert_alive();
        second.output().stderr.contains("tasks left")
    });
    cluster.release();
    assert_mentions(&second.wait(0).stdout, &["10 ok"]);
    let (rows, requests) = (bench.export(&[]), bench.journal().len());
    assert_five_repetitions_in_one_group(&rows);

    assert_mentions(
        &cluster.metewand("host run --slurm").wait(2).stderr,
        &["10 attempts", "host run --slurm --reuse\n", "host run --slurm --fresh\n"],
    );
    assert_mentions(
        &cluster.metewand("host run --slurm --reuse").wait(0).stderr,
        &["measured 0, reused 10"],
    );
    assert_eq!((cluster.submissions(), bench.journal().len()), (1, requests));
    assert_eq!(bench.export(&[]), rows);
}

#[test]
#[ignore = "needs Slurm, and root"]
fn a_detached_run_that_ended_unwatched_is_taken_up_too() {
    let cluster = Cluster::start();
    cluster.bench.write_verbatim(&format!("slurm.shards = 2{DEFAULT_SETTINGS}"));
    cluster.metewand("host run --slurm --detach").wait(0);
    cluster.await_empty_queue();
    assert_mentions(&cluster.metewand("export").wait(0).stderr, &["submitted", "metewand status"]);
    assert_mentions(&cluster.metewand("host run --slurm").wait(0).stdout, &["10 ok"]);
    assert_eq!(cluster.submissions(), 1);
    assert_five_repetitions_in_one_group(&cluster.bench.export(&[]));
}

#[test]
#[ignore = "needs Slurm, and root"]
fn a_refused_submission_gives_slurms_words_and_records_nothing() {
    let cluster = Cluster::start();
    let rows = cluster.bench.run("", 0).rows;
    let said = cluster.metewand("host run --slurm --set slurm.partition=absent").wait(3).stderr;
    assert_mentions(&said, &["sbatch", "nvalid partition"]);
    assert_eq!(cluster.bench.export(&[]), rows);

    // A limit on a user's jobs, say, lets the trial through and refuses the array.
    let bench = &cluster.bench;
    bench.file(
        "bin/sbatch",
        "#!/bin/sh\ncase \"$*\" in *--test-only*) exit 0;; esac; echo 'too many jobs' >&2; exit 1",
    );
    fs::set_permissions(bench.dir.join("bin/sbatch"), fs::Permissions::from_mode(0o755)).unwrap();
    let mut run = cluster.command(env!("CARGO_BIN_EXE_metewand"));
    run.args(["run", "--slurm", "--fresh"])
        .env("PATH", format!("{}/bin:/usr/bin:/bin", bench.dir.display()));
    assert_mentions(&Running::start(&mut run).wait(3).stderr, &["too many jobs"]);
    assert_eq!(bench.export(&[]), rows);
    assert_eq!(bench.json(&["runs"])["runs"].as_array().unwrap().len(), 1);
}

#[test]
fn without_a_working_sbatch_nothing_runs() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.write("");
    let run = || {
        Running::start(bench.metewand().args(["run", "--slurm"]).env("PATH", &bench.dir))
            .wait(3)
            .stderr
    };
    assert_mentions(&run(), &["cannot run `sbatch`"]);
    bench.file("sbatch", "#!/bin/sh\necho 'the controller is down' >&2; exit 1");
    fs::set_permissions(bench.dir.join("sbatch"), fs::Permissions::from_mode(0o755)).unwrap();
    assert_mentions(&run(), &["the controller is down"]);
    assert!(bench.journal().is_empty());
    bench.start(&["status"]).wait(2);
}

#[test]
#[ignore = "needs Slurm, and root"]
fn taking_up_an_older_submission_does_not_pass_its_results_off_as_current() {
    let cluster = Cluster::start();
    let bench = &cluster.bench;
    bench.file("data.txt", "old");
    bench.write(
        "datasets.numbers.files = ['data.txt']\nimplementations.solver.parameters.execute = 'wait'",
    );
    cluster.metewand("host run --slurm --detach").wait(0);
    bench.file("data.txt", "new");
    let second = cluster.metewand("host run --slurm");
    wait_until("the jobs to be taken up", || second.output().stderr.contains("tasks left"));
    bench.release();
    second.wait(0);
    assert_eq!(cluster.submissions(), 2);
    assert_eq!(cluster.metewand("plan --slurm --output json").wait(0).json()["to_run"], 0);
}
