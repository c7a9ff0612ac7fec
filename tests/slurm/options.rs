//! What the arguments and variables of `sbatch` do to a submission.

use serde_json::json;

use super::Cluster;
use crate::builder::{Bench, Plugins, Running, assert_has, assert_mentions, column};

#[test]
#[ignore = "needs Slurm, and root"]
fn a_task_gets_whole_cores_and_the_users_own_request_wins() {
    let cluster = Cluster::with_node("Sockets=1 CoresPerSocket=2 ThreadsPerCore=2");
    let granted = |sbatch: &str| {
        let run = "run = { threads = 2, memory = '100MiB' }";
        cluster.bench.write(&format!("slurm.sbatch = [{sbatch}]\n{run}"));
        cluster.metewand("run --slurm --fresh").wait(0);
        cluster.says("squeue", "--noheader --states=all --sort=-i --format=%C/%m")
    };
    assert_eq!(granted("").lines().next(), Some("4/1124M"));
    assert_eq!(
        granted("'--hint=multithread', '--mem-per-c', '600'").lines().next(),
        Some("2/600M")
    );
}

#[test]
#[ignore = "needs Slurm, and root"]
fn the_callers_sbatch_variables_neither_strip_a_worker_nor_stall_the_submitter() {
    let cluster = Cluster::start();
    cluster.bench.file("bench.py", "import os\ndef solve(): return {'got': os.environ['LEVEL']}\ndef judge(got): return {'level': int(got)}");
    cluster.bench.write(
        "slurm.sbatch = ['--hold']
        problems.p.evaluator.function = 'bench.py:judge'
        implementations.a = { function = 'bench.py:solve', pass_env = ['LEVEL'] }",
    );
    let variables = [
        ("LEVEL", "7"),
        ("SBATCH_EXPORT", "NONE"),
        ("SBATCH_WAIT", "1"),
        ("SBATCH_ARRAY_INX", "0-99"),
    ];
    // Slurm would take `%j` in the path of a log for the job's ID.
    cluster.metewand_with(&variables, "run --slurm --detach --output-dir 100%j").wait(0);
    cluster.release();
    cluster.await_empty_queue();
    cluster.metewand("status --output-dir 100%j").wait(0);
    assert_eq!(column(&cluster.bench.export(&["--output-dir", "100%j"]), "/metrics/level"), [7]);
}

#[test]
#[ignore = "needs Slurm, and root"]
fn the_kind_of_machine_follows_what_chooses_the_nodes_however_it_is_spelt() {
    let cluster = Cluster::start();
    cluster.bench.write("slurm = { partition = 'main', sbatch = ['--exclusive'] }");
    cluster.metewand("run --slurm").wait(0);
    let is_reused = |variables: &[_], sbatch: &str| {
        cluster.bench.write(&format!("slurm.sbatch = [{sbatch}]"));
        cluster.metewand_with(variables, "plan --slurm --output json").wait(0).json()["reused"] == 1
    };
    let (main, other) = ([("SBATCH_PARTITION", "main")], [("SBATCH_PARTITION", "other")]);
    assert!(is_reused(&main, "'--exclusive', '--mail-type', 'END', '-Ht5', '--acc=ours'"));
    assert!(is_reused(&other, "'--exclus', '-p', 'main'"));
    assert!(!is_reused(&other, "'--exclusive'"));
    assert!(!is_reused(&main, "'--exclusive', '-Cicelake'"));
    assert!(!is_reused(&main, ""));
}

#[test]
fn arguments_with_which_tasks_could_not_be_followed_are_refused() {
    let bench = Bench::new(Plugins::BuiltIn);
    for (argument, named) in [
        ("--array=0-3%2", "`--array`"),
        ("-HW", "`--wait`"),
        ("--chd=/", "`--chdir`"),
        ("-Jmine", "`--job-name`"),
        ("--export=NONE", "`--export`"),
    ] {
        bench.write(&format!("slurm.sbatch = ['--wait-all-nodes=1', '{argument}']"));
        for command in [&["check"][..], &["run", "--slurm"]] {
            let mut run = bench.metewand();
            let said = Running::start(run.args(command).env("PATH", "")).wait(2).stderr;
            assert_mentions(&said, &[named]);
            assert!(!said.contains("`--wait-all-nodes`"), "{said}");
        }
    }
}

#[test]
#[ignore = "needs Slurm, and root"]
fn a_task_measures_nothing_under_other_conditions_than_were_submitted() {
    let cluster = Cluster::with_node("CPUs=1024");
    let threads = std::thread::available_parallelism().unwrap().get() + 1;
    for (manifest, reason) in [
        (format!("run.threads = {threads}"), "this process may use"),
        (format!("run.jobs = {threads}"), "jobs need"),
        ("slurm.sbatch = ['--export=ALL,LEVEL=8']".to_owned(), "pass_env"),
    ] {
        cluster.bench.write(&format!("{manifest}\nimplementations.solver.pass_env = ['LEVEL']"));
        let said = cluster.metewand_with(&[("LEVEL", "7")], "run --slurm").wait(3).stderr;
        assert_mentions(&said, &["task 0 ended early", reason]);
        assert_has(&cluster.bench.json(&["status"])["counts"], json!({"ok": 0, "failed": 0}));
    }
}

#[test]
#[ignore = "needs Slurm, and root"]
fn a_package_that_is_upgraded_while_tasks_wait_is_not_measured_under_its_old_version() {
    let cluster = Cluster::start();
    let venv = cluster.bench.home().join("venv");
    cluster.says("python3", &format!("-m venv --without-pip {}", venv.display()));
    let library = venv.join("lib").read_dir().unwrap().next().unwrap().unwrap();
    let packages = library.path().join("site-packages");
    let record = |version| packages.join(format!("fast-{version}.dist-info"));
    std::fs::create_dir_all(record("1.0")).unwrap();
    cluster.bench.file("bench.py", "def solve(): return {}");
    cluster.bench.write(&format!(
        "slurm.sbatch = ['--hold']
        implementations.a = {{ function = 'bench.py:solve', env.PATH = {} }}",
        json!(venv.join("bin"))
    ));
    cluster.metewand("run --slurm --detach").wait(0);
    std::fs::rename(record("1.0"), record("2.0")).unwrap();
    cluster.release();
    cluster.await_empty_queue();
    let status = cluster.metewand("status --output json").wait(0);
    assert_mentions(&status.stderr, &["fast-1.0.dist-info has changed"]);
    assert_has(&status.json()["counts"], json!({"ok": 0, "failed": 0}));
}

#[test]
#[ignore = "needs Slurm, and root"]
fn a_task_has_the_submitters_libraries_and_the_schedulers_devices() {
    let cluster = Cluster::start();
    let bench = &cluster.bench;
    // The node has no GPU, so this stands for the scheduler that assigns one.
    let sbatch = "CUDA_VISIBLE_DEVICES=0 LD_LIBRARY_PATH=/site exec /usr/bin/sbatch \"$@\"";
    crate::builder::write_script(&bench.home().join("bin/sbatch"), sbatch);
    bench.file("judge.py", "def judge(stdout): return {'got': stdout.read_text()}");
    bench.write(
        "problems.p.evaluator.function = 'judge.py:judge'
        implementations.a.program = ['printenv', 'CUDA_VISIBLE_DEVICES', 'LD_LIBRARY_PATH']",
    );
    let path = format!("{}/bin:/usr/bin:/bin", bench.home().display());
    let caller =
        |device| [("PATH", &*path), ("LD_LIBRARY_PATH", "/opt"), ("CUDA_VISIBLE_DEVICES", device)];
    cluster.metewand_with(&caller("3"), "run --slurm").wait(0);
    let row = &bench.export(&[])[0];
    assert_eq!(row["metrics"]["got"], "0\n/opt\n");
    assert_eq!(bench.explain(row)["provenance"]["devices"], json!({"CUDA_VISIBLE_DEVICES": "0"}));
    let plan = cluster.metewand_with(&caller("2"), "plan --slurm --output json").wait(0);
    assert_eq!(plan.json()["reused"], 1);
}
