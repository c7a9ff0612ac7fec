//! A worker gets the devices, libraries and folders that its caller meant, and the result says so.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::builder::{
    Bench, Plugins, Run, Running, assert_has, assert_mentions, column, write_script,
};

/// `solver.py` holds `source`, and the evaluator passes on the field `got`.
pub fn bench_with(source: &str, manifest: &str) -> Bench {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("solver.py", format!("import os\nfrom pathlib import Path\n{source}"));
    bench.file("data.in", "");
    bench.file(
        "judge.py",
        "def judge(got=None, stdout=None): return {'got': stdout.read_text() if stdout else got}",
    );
    bench.write(&format!(
        "datasets.d.files = ['data.in']\nproblems.p.evaluator.function = 'judge.py:judge'\n{manifest}"
    ));
    bench
}

pub const SOLVER: &str = "implementations.a.function = 'solver.py:solve'\n";

#[track_caller]
pub fn run_with(bench: &Bench, variables: &[(&str, &str)], status: i32) -> Run {
    let mut command = bench.metewand();
    bench.finish(Running::start(command.arg("run").envs(variables.iter().copied())), status)
}

pub fn got(run: &Run) -> Vec<Value> {
    column(&run.rows, "/metrics/got")
}

#[track_caller]
pub fn shell(bench: &Bench, script: &str) {
    Running::start(bench.command("sh").args(["-ec", script])).wait(0);
}

#[test]
fn what_selects_devices_and_libraries_reaches_workers_and_builds_and_is_recorded() {
    let bench = bench_with(
        "",
        "implementations.a.program = ['sh', '-c', 'echo $CUDA_VISIBLE_DEVICES $LD_LIBRARY_PATH; cat built']
        implementations.a.build = ['sh', '-c', 'echo $CPATH > built']
        implementations.b = { program = ['printenv', 'CUDA_VISIBLE_DEVICES'], env.CUDA_VISIBLE_DEVICES = '7' }",
    );
    bench.file("lib/keep", "");
    let library = format!("{}/lib:/opt/blas", bench.dir.display());
    for (device, headers) in [("2", "/opt/one"), ("3", "/opt/one"), ("3", "/opt/two")] {
        let caller = [
            ("CUDA_VISIBLE_DEVICES", device),
            ("LD_LIBRARY_PATH", "lib:/opt/blas"),
            ("CPATH", headers),
        ];
        let run = run_with(&bench, &caller, 0);
        assert_eq!(got(&run), [format!("{device} {library}\n{headers}\n"), "7\n".to_owned()]);
        assert_eq!(
            bench.explain(&run.rows[0])["provenance"]["workers"]["implementation"]["inherited"],
            json!({"CUDA_VISIBLE_DEVICES": device, "LD_LIBRARY_PATH": library, "CPATH": headers})
        );
        assert_eq!(bench.measured_by(bench.metewand().arg("run").envs(caller)), "");
    }
    assert_mentions(&bench.reasons(), &["`CUDA_VISIBLE_DEVICES` changed"]);
}

#[test]
fn packages_that_a_module_puts_on_pythonpath_are_used_and_named_unless_there_is_an_environment() {
    let bench = bench_with(
        "def solve(): return {'got': __import__('tiny').VERSION}",
        &format!(
            "{SOLVER}environments.e.python = '~/venv'
            implementations.b = {{ function = 'solver.py:solve', environment = 'e' }}"
        ),
    );
    shell(
        &bench,
        "cd; python3 -m venv --without-pip venv
        install() { mkdir -p $1/tiny-$2.dist-info; echo \"VERSION = '$2'\" > $1/tiny.py; }
        install module 1.0; install venv/lib/*/site-packages 2.0; install $(python3 -m site --user-site) 3.0",
    );
    let module = bench.home().join("module");
    let run = run_with(&bench, &[("PYTHONPATH", module.to_str().unwrap())], 0);
    assert_eq!(got(&run), ["1.0", "2.0"]);
    for row in &run.rows {
        let worker = &bench.explain(row)["provenance"]["workers"]["implementation"];
        assert_has(&worker["packages"], json!({"tiny": row["metrics"]["got"]}));
    }
}

#[test]
#[ignore = "needs micromamba and conda-forge"]
fn a_conda_environment_is_activated_and_runs_its_own_packages() {
    let bench = bench_with(
        "def solve(): return {'got': [__import__('six').__file__, os.environ['XML_CATALOG_FILES']]}",
        &format!(
            "{SOLVER}implementations.a.environment = 'e'
            environments.e.conda = ['python=3.11', 'six', 'libxml2']"
        ),
    );
    shell(
        &bench,
        "cd; mkdir -p .local/lib/python3.11/site-packages; cd .local/lib/*/*; touch six.py",
    );
    let run = bench.finish(Running::start(bench.with_cargo(&mut bench.metewand()).arg("run")), 0);
    for path in got(&run)[0].as_array().unwrap() {
        assert_mentions(path.as_str().unwrap(), &["metewand/environments"]);
    }
}

#[test]
fn an_existing_conda_environment_keeps_the_users_python_and_r_libraries_out() {
    let bench = bench_with(
        "",
        "environments.e.python = '~/env'
        implementations.a = { program = ['sh', '-c', 'echo $PYTHONNOUSERSITE $R_LIBS $R_LIBS_USER $JAVA_HOME'], environment = 'e' }",
    );
    shell(
        &bench,
        "cd; mkdir -p env/bin env/conda-meta env/etc/conda/activate.d; touch env/bin/R
        ln -s $(command -v python3) env/bin/python
        echo 'echo hello; export JAVA_HOME=$CONDA_PREFIX/jvm' > env/etc/conda/activate.d/java.sh",
    );
    let run = run_with(&bench, &[("R_LIBS", "/opt/r"), ("JAVA_HOME", "/opt/java")], 0);
    assert_eq!(got(&run), [format!("1 NULL {}/env/jvm\n", bench.home().display())]);
}

#[test]
fn the_packages_of_any_python_are_tracked_whatever_its_name() {
    for name in ["python3.14t", "pypy3"] {
        let manifest =
            format!("implementations.a.program = ['venv/bin/{name}', '-c', 'import tiny']");
        let bench = bench_with("", &manifest);
        shell(&bench, "python3 -m venv --without-pip venv");
        symlink("python3", bench.dir.join("venv/bin").join(name)).unwrap();
        for version in ["1", "22"] {
            shell(
                &bench,
                &format!("cd venv/lib/*/site-packages; echo 'print({version})' > tiny.py"),
            );
            assert_eq!(got(&run_with(&bench, &[], 0)), [format!("{version}\n")]);
        }
    }
}

#[test]
fn an_unset_pass_env_name_is_refused_before_anything_runs() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.write(
        "implementations.a.build = ['sh', '-c', 'touch ~/built']\nimplementations.b.pass_env = ['TOKEN']",
    );
    for command in ["run", "check"] {
        let said = bench.start(&[command]).wait(2).stderr;
        assert_mentions(&said, &["`TOKEN` is not set", "metewand.toml:"]);
    }
    assert!(bench.journal().is_empty() && !bench.home().join("built").exists());
    bench.start(&["run", "-i", "a"]).wait(0);
    assert_eq!(run_with(&bench, &[("TOKEN", "")], 0).rows.len(), 2);
}

#[test]
fn a_manager_runs_under_a_long_tmpdir_and_its_files_stay_there() {
    let bench = bench_with(
        "import multiprocessing, tempfile
def solve():
    with multiprocessing.Manager() as manager:
        return {'got': [tempfile.gettempdir(), os.path.realpath(manager.address)]}",
        SOLVER,
    );
    let long = bench.home().join("long".repeat(30));
    fs::create_dir(&long).unwrap();
    let got = &got(&run_with(&bench, &[("TMPDIR", long.to_str().unwrap())], 0))[0];
    assert_mentions(got[1].as_str().unwrap(), &[long.to_str().unwrap()]);
    let link = std::path::Path::new(got[0].as_str().unwrap()).ancestors().nth(3).unwrap();
    assert!(!link.is_symlink() && fs::read_dir(long).unwrap().next().is_none());
}

fn run_in_shell(bench: &Bench, before: &[&str], script: &str) -> Running {
    let mut command = bench.command(before[0]);
    let script = format!("{script}; exec \"$0\" run");
    Running::start(command.args(&before[1..]).args([
        "-ec",
        &script,
        env!("CARGO_BIN_EXE_metewand"),
    ]))
}

#[test]
#[ignore = "needs user namespaces"]
fn a_noexec_temporary_folder_stops_the_run_with_the_cause() {
    for worker in ["command = ['./solve.sh']", "program = ['./solve.sh']"] {
        let bench = bench_with("", &format!("implementations.a.{worker}"));
        write_script(&bench.dir.join("solve.sh"), "");
        let mount = "mount -t tmpfs -o noexec none \"$TMPDIR\"";
        let said = run_in_shell(&bench, &["unshare", "-rm", "sh"], mount).wait(3).stderr;
        assert_mentions(&said, &["noexec", "TMPDIR"]);
    }
}

#[test]
fn a_low_limit_on_open_files_is_raised_or_stops_the_run_with_the_cause() {
    let programs = (0..30).map(|number| format!("implementations.p{number}.program = ['true']\n"));
    let bench = bench_with("", &programs.collect::<String>());
    for limit in [40, 64, 100] {
        let said = run_in_shell(&bench, &["sh"], &format!("ulimit -n {limit}")).wait(3).stderr;
        assert_mentions(&said, &["ulimit -n"]);
    }
    let run = bench.finish(run_in_shell(&bench, &["sh"], "ulimit -Sn 64"), 0);
    assert_eq!(column(&run.rows, "/status"), ["ok"; 30]);
}

#[test]
fn a_dot_in_a_search_path_means_the_workers_own_folder() {
    let bench = bench_with("def solve(): return {'got': os.environ['CLASSPATH']}", SOLVER);
    assert_eq!(got(&run_with(&bench, &[("CLASSPATH", ".:/usr")], 0)), [".:/usr"]);
}
