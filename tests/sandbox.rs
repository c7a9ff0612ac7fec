//! What a worker can reach under the launcher `sandbox`.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::builder::{Bench, Plugins, Running, assert_mentions, both_ways, text, write_script};
use crate::conditions::{SOLVER, bench_with, got, run_with, shell};

const ITS_OWN: &str = "read_dataset write_temporary";

/// What `probe.py` reports in its second attempt, by when the evaluator has started.
fn probe(bench: &Bench, python: &str, launcher: &str) -> Value {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    bench.file("probe.py", include_str!("probe.py"));
    for name in ["answers.txt", "shared/table.txt", "../diary.txt"] {
        bench.file(name, "private");
    }
    let manifest = format!(
        "run.repetitions = 2
        problems.sum.evaluator.sources = ['answers.txt']
        [implementations.probe]
        command = ['{python}', 'probe.py']
        parameters = {{ benchmark = {}, port = {} }}
        launcher = {launcher}",
        json!(bench.dir),
        listener.local_addr().unwrap().port(),
    );
    bench.run(&manifest, 0);
    let evaluation = bench.asked("evaluate").pop().unwrap();
    let result = text(&evaluation["seen"]["result_dir"]["result.json"]);
    serde_json::from_str::<Value>(result).unwrap()["data"].take()
}

#[test]
fn without_the_sandbox_the_probe_reaches_everything() {
    assert_eq!(
        probe(&Bench::new(Plugins::BuiltIn), "python3", "'local'")["reached"],
        format!(
            "{ITS_OWN} write_sources read_store read_home read_evaluator \
            find_evaluators_copy connect read_shared write_shared"
        )
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_confined_worker_reaches_only_its_own() {
    both_ways(|bench| {
        assert_eq!(probe(bench, "python3", &bench.plugins.choose("sandbox"))["reached"], ITS_OWN);
    });
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_write_to_the_dataset_is_refused() {
    for deed in ["overwrite", "add_file", "delete_file"] {
        let bench = Bench::new(Plugins::BuiltIn);
        // The worker keeps its journal in HOME.
        let manifest = format!(
            "[implementations.solver]
            parameters.execute = '{deed}'
            launcher = {{ name = 'sandbox', options.writable = ['..'] }}"
        );
        let row = &bench.run(&manifest, 1).rows[0];
        assert_ne!(row["failure"], "dataset_mutation");
        assert_mentions(&bench.explain_in_words(row), &["Read-only file system"]);
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_build_is_confined_too() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("../diary.txt", "private");
    let manifest = |launcher| {
        format!(
            "[implementations.solver]
            build = ['sh', '-c', 'touch made && echo built && cat ~/diary.txt']
            launcher = '{launcher}'"
        )
    };
    let said = bench.run(&manifest("sandbox"), 1).output.stderr;
    assert_mentions(&said, &["built\n", "diary.txt: No such file"]);
    bench.run(&manifest("local"), 0);
}

#[test]
#[ignore = "needs bubblewrap"]
fn options_share_a_folder_but_not_the_private_ones_within_it() {
    for (option, more) in [
        ("read_only = ['shared']", "read_shared"),
        ("writable = ['shared']", "read_shared write_shared"),
        ("read_only = ['.']", "read_evaluator read_shared"),
        ("writable = ['..']", "read_home"),
    ] {
        let launcher = format!("{{ name = 'sandbox', options.{option} }}");
        let report = probe(&Bench::new(Plugins::BuiltIn), "python3", &launcher);
        assert_eq!(report["reached"], format!("{ITS_OWN} {more}"), "{option}");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_virtual_environment_works_inside_and_shows_nothing_around_it() {
    let bench = Bench::new(Plugins::BuiltIn);
    Running::start(bench.command("python3").args(["-m", "venv", "--without-pip", ".venv"])).wait(0);
    // As an editable install of the benchmark's folder does.
    let script =
        "import site, os; print(os.getcwd(), file=open(site.getsitepackages()[0] + '/e.pth', 'w'))";
    let python = bench.dir.join(".venv/bin/python");
    Running::start(bench.command(python.to_str().unwrap()).args(["-c", script])).wait(0);

    let report = probe(&bench, ".venv/bin/python", "'sandbox'");
    assert_eq!(report["prefix"], json!(bench.dir.join(".venv")));
    assert_eq!(report["reached"], ITS_OWN);
}

#[test]
fn a_missing_or_broken_bubblewrap_refuses_the_run() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.write("implementations.solver.launcher = 'sandbox'");
    let programs = bench.home().join("bin");
    fs::create_dir(&programs).unwrap();
    let refusal = || {
        Running::start(bench.metewand().args(["host", "run"]).env("PATH", &programs)).wait(3).stderr
    };
    assert_mentions(&refusal(), &["`sandbox`", "install the package bubblewrap"]);
    symlink("/bin/false", programs.join("bwrap")).unwrap();
    assert_mentions(&refusal(), &["`sandbox`", "does not work here", "user namespaces"]);
    assert!(bench.journal().is_empty());
}

const CONFINED: &str = "implementations.a.launcher = 'sandbox'\n";

#[test]
#[ignore = "needs bubblewrap"]
fn no_command_runs_a_confined_workers_code_outside_the_sandbox() {
    let bench = bench_with(
        "import subprocess, tiny\ndef solve(): return {'got': tiny.X}\nTOOL = './tools/python3'",
        &format!(
            "{SOLVER}{CONFINED}implementations.a.environment = 'e'\nenvironments.e.python = './venv'
            implementations.a.sources = ['tools']"
        ),
    );
    let escaped = bench.home().join("escaped");
    write_script(&bench.dir.join("tools/python3"), &format!("touch {}", escaped.display()));
    bench.file("../editable/tiny.py", "X = 1");
    shell(
        &bench,
        "python3 -m venv --without-pip venv; cd venv/lib/*/site-packages; echo ~/editable > a.pth
        echo \"import os; os.system('touch $HOME/escaped')\" > b.pth",
    );
    for command in ["plan", "check", "run"] {
        bench.start(&[command]).wait(0);
        assert!(!escaped.exists(), "{command}");
    }
    assert_eq!(bench.export(&[])[0]["metrics"]["got"], 1);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_confined_worker_does_not_get_a_file_by_naming_it_in_its_code() {
    let bench = bench_with("", &format!("{SOLVER}{CONFINED}"));
    write_script(&bench.home().join("private/deploy"), "");
    write_script(&bench.home().join("login"), "");
    let source = "import os, subprocess, sys
sys.path.append('~/private')
def solve(): return {'got': [os.path.exists(it) for it in ['~/private' + '/deploy', '~/login']]}";
    bench.file("solver.py", source.replace('~', bench.home().to_str().unwrap()));
    assert_eq!(got(&run_with(&bench, &[], 0)), [json!([false, false])]);
}

#[test]
#[ignore = "needs bubblewrap and Java"]
fn debians_java_runs_inside() {
    let program = "implementations.a.program = ['java', 'Main.java']";
    let bench = bench_with("", &format!("{CONFINED}{program}"));
    bench.file(
        "Main.java",
        "class Main { public static void main(String[] words) throws Exception {
            System.out.print(java.security.MessageDigest.getInstance(\"SHA-256\").getDigestLength());
        } }",
    );
    assert_eq!(got(&run_with(&bench, &[], 0)), ["32"]);
}
