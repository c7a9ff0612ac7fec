//! `[environments]`: an existing interpreter, uv and conda.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::builder::{Bench, Plugins, Run, Running, assert_mentions, column, text};
use crate::conditions::shell;

/// Each environment gets an implementation of its name, which reports what `tiny` says.
fn bench_with(environments: &[(&str, &str)]) -> Bench {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("solve.py", "def solve():\n    import tiny\n    return {'says': tiny.SAYS}");
    bench.file("judge.py", "def judge(says): return {'says': says}");
    declare(&bench, environments);
    bench
}

fn declare(bench: &Bench, environments: &[(&str, &str)]) {
    let tables = environments.iter().map(|(name, keys)| {
        format!(
            "environments.{name} = {{ {keys} }}
            implementations.{name} = {{ function = 'solve.py:solve', environment = '{name}' }}\n"
        )
    });
    bench.write(&format!(
        "datasets.d.files = ['judge.py']\nproblems.p.evaluator.function = 'judge.py:judge'\n{}",
        tables.collect::<String>()
    ));
}

fn library(bench: &Bench, folder: &str, version: &str, says: &str) {
    bench.file(&format!("{folder}/tiny.py"), format!("VERSION, SAYS = '{version}', '{says}'"));
    if !bench.dir.join(folder).join("backend.py").exists() {
        bench.file(&format!("{folder}/backend.py"), include_str!("wheel_backend.py"));
        bench.file(
            &format!("{folder}/pyproject.toml"),
            "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']",
        );
    }
}

fn run(bench: &Bench, status: i32) -> Run {
    bench.finish(Running::start(bench.with_cargo(&mut bench.metewand()).arg("run")), status)
}

fn said(run: &Run) -> Vec<Value> {
    column(&run.rows, "/metrics/says")
}

#[test]
fn an_existing_interpreter_is_used_and_a_missing_one_is_named() {
    let bench = bench_with(&[
        ("file", "python = 'venv/bin/python'"),
        ("folder", "python = './venv'"),
        ("name", "python = 'venv'"),
        ("wrong", "python = 'absent/python'"),
    ]);
    shell(
        &bench,
        "python3 -m venv --without-pip venv; cd venv/lib/*/site-packages; echo 'SAYS = 1' > tiny.py",
    );
    let run = run(&bench, 1);
    assert_eq!(column(&run.rows[..3], "/metrics/says"), [1; 3]);
    assert_mentions(text(&run.rows[3]["reason"]), &["no working Python", "absent/python"]);
}

#[test]
fn a_missing_tool_is_named_with_how_to_get_it() {
    let bench = bench_with(&[("a", "pip = ['tiny']"), ("b", "conda = ['tiny']")]);
    let python = bench.command("sh").args(["-c", "command -v python3"]).output().unwrap().stdout;
    let path = bench.home().join("bin");
    fs::create_dir(&path).unwrap();
    symlink(String::from_utf8(python).unwrap().trim(), path.join("python3")).unwrap();
    let checked = Running::start(bench.metewand().env("PATH", &path).arg("check")).wait(2);
    assert_mentions(&checked.stderr, &["pip install uv", "micromamba, mamba or conda: see"]);
    let run = bench.finish(Running::start(bench.metewand().env("PATH", &path).arg("run")), 1);
    assert_eq!(column(&run.rows, "/failure"), ["launch_failed"; 2]);
}

#[test]
#[ignore = "needs uv"]
fn two_versions_of_a_library_compete() {
    let pip = |version| format!("pip = ['--no-index', '-f ./wheels', 'tiny=={version}']");
    let bench = bench_with(&[("a", &pip(1)), ("b", &pip(2)), ("c", &pip(3))]);
    for (version, says) in [("1.0", "old"), ("2.0", "new")] {
        library(&bench, version, version, says);
        shell(&bench, &format!("uv build --wheel --out-dir wheels {version}"));
    }
    let first = run(&bench, 1);
    assert_eq!(column(&first.rows[..2], "/metrics/says"), ["old", "new"]);
    assert_mentions(&first.output.stderr, &["the environment a", "tiny==3"]);
    assert_eq!(first.rows[2]["failure"], "launch_failed");
    assert!(!run(&bench, 1).output.stderr.contains("the environment a"));
}

#[test]
#[ignore = "needs uv and git"]
fn a_local_path_and_a_git_branch_are_looked_at_again() {
    let bench = bench_with(&[]);
    let url =
        format!("file://{}/lib", bench.dir.display()).replace(' ', "%20").replace('é', "%C3%A9");
    let commit = |says| {
        library(&bench, "lib", "1.0", says);
        shell(
            &bench,
            "cd lib; git init -qb main; git add .; git -c user.name=t -c user.email=t@t commit -qm t",
        );
    };
    commit("first");
    let hash = fs::read_to_string(bench.dir.join("lib/.git/refs/heads/main")).unwrap();
    bench.file("requirements.txt", format!("# Ours\r\ntiny @ git+{url}@main  # the branch\r\n"));
    declare(
        &bench,
        &[
            ("branch", &format!("pip = ['git+{url}@main']")),
            ("listed", "pip = ['-r requirements.txt']"),
            ("path", "pip = ['./lib']"),
            ("pinned", &format!("pip = ['tiny @ git+{url}@{}']", hash.trim())),
            ("url", &format!("pip = ['tiny@{url}']")),
        ],
    );
    assert_eq!(said(&run(&bench, 0)), ["first"; 5]);
    commit("second");
    assert_eq!(said(&run(&bench, 0)), ["second", "second", "second", "first", "second"]);
}

#[test]
#[ignore = "needs micromamba, uv and conda-forge"]
fn conda_and_pip_make_one_environment() {
    let bench = bench_with(&[("both", "conda = ['jq'], pip = ['./lib']")]);
    library(&bench, "lib", "1.0", "from pip");
    bench.file(
        "solve.py",
        "
import shutil, sys, tiny
def solve(): return {'says': shutil.which('jq') == f'{sys.prefix}/bin/jq' and tiny.SAYS}",
    );
    assert_eq!(said(&run(&bench, 0)), ["from pip"]);
}

#[test]
#[ignore = "needs uv"]
fn the_index_that_pip_is_told_to_use_applies() {
    let bench = bench_with(&[("a", "pip = ['tiny']")]);
    for name in ["file", "variable"] {
        library(&bench, name, "1.0", name);
        shell(
            &bench,
            &format!(
                "uv build --wheel --out-dir ~/{name}/tiny {name}; cd ~/{name}/tiny
                for wheel in *.whl; do echo \"<a href='$wheel'>$wheel</a>\" > index.html; done"
            ),
        );
    }
    let index = |name| format!("file://{}/{name}", bench.home().display());
    let config = format!(
        "[global]\nindex-url = {}\n[install]\nindex_url = {}\n",
        index("no"),
        index("file")
    );
    bench.file("../.config/pip/pip.conf", config);
    let mut command = bench.metewand();
    // Were the index ignored, the test must fail rather than fetch a stranger's package.
    command.arg("run").env("UV_OFFLINE", "1");
    assert_eq!(said(&bench.finish(Running::start(&mut command), 0)), ["file"]);
    command.env("PIP_INDEX_URL", index("variable"));
    assert_eq!(said(&bench.finish(Running::start(&mut command), 0)), ["variable"]);
}

#[test]
#[ignore = "needs uv and bubblewrap"]
fn a_confined_worker_gets_wheels_and_nothing_is_built_for_it() {
    let bench = bench_with(&[
        ("built", "pip = ['./lib']"),
        ("editable", "pip = ['-e ./lib']"),
        ("wheel", "pip = ['--no-index', '-f ./wheels', 'tiny']"),
    ]);
    library(&bench, "lib", "1.0", "confined");
    shell(
        &bench,
        "uv build --wheel --out-dir wheels lib; echo 'open(\"'$HOME'/escaped\", \"w\")' >> lib/backend.py",
    );
    let confined = ["run", "--set", "plugins.implementation.launcher='sandbox'"];
    let run = bench.finish(bench.start(&confined), 1);
    assert_eq!(column(&run.rows[..2], "/failure"), ["launch_failed"; 2]);
    assert_mentions(&run.output.stderr, &["only wheels"]);
    assert_eq!(run.rows[2]["metrics"]["says"], "confined");
    assert!(!bench.home().join("escaped").exists());
    shell(&bench, "ls ~/.cache/metewand/environments/*/env/lib/*/site-packages/__pycache__/tiny.*");
}
