//! The conditions in which a worker starts.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::builder::{Running, assert_has, assert_mentions, both_ways, column, files_below, text};

#[test]
fn every_role_starts_in_a_private_folder_with_a_cleared_environment() {
    both_ways(|bench| {
        bench.write("");
        let caller = [
            ("TZ", "UTC"),
            ("LANG", "C.UTF-8"),
            ("UNRELATED", "1"),
            ("PYTHONPATH", "elsewhere"),
            ("OMP_NUM_THREADS", "8"),
        ];
        let running = Running::start(bench.metewand().args(["host", "run"]).envs(caller));
        let host = running.id();
        bench.finish(running, 0);

        let greetings = bench.asked("hello");
        assert_eq!(greetings.len(), 3);
        for seen in column(&greetings, "/seen") {
            assert_has(&seen, json!({"cwd_mode": 0o700, "cwd_files": ["worker.py"]}));
            assert!(!Path::new(text(&seen["cwd"])).starts_with(&bench.dir));
            assert_ne!(seen["process_group"], host);

            let environment = &seen["environment"];
            assert_has(
                environment,
                json!({"TZ": "UTC", "LANG": "C.UTF-8", "OMP_NUM_THREADS": "1"}),
            );
            assert_eq!(environment.get("UNRELATED"), None);
            assert!(
                Path::new(text(&environment["PYTHONPATH"]))
                    .starts_with(bench.home().join(".cache"))
            );
            let temporary = column(&greetings, "/seen/environment/TMPDIR");
            assert_eq!(
                temporary.iter().filter(|&other| *other == environment["TMPDIR"]).count(),
                1
            );
        }
    });
}

#[test]
fn a_worker_gets_its_own_sources_and_those_of_all() {
    both_ways(|bench| {
        for name in ["shared.py", "lib/a.py", "lib/deep/b.py", "lib/c.txt", "unlisted.py"] {
            bench.file(name, "");
        }
        bench.run("sources = ['shared.py']\nimplementations.solver.sources = ['lib/**/*.py']", 0);
        let files = |role| bench.asked_of(role)[0]["seen"]["cwd_files"].clone();
        assert_eq!(
            files("implementation"),
            json!(["lib/a.py", "lib/deep/b.py", "shared.py", "worker.py"])
        );
        assert_eq!(files("problem_evaluator"), json!(["shared.py", "worker.py"]));
    });
}

#[test]
fn editing_a_source_does_not_reach_a_run_in_progress() {
    both_ways(|bench| {
        let manifest = r#"
            run = { repetitions = 2, reuse_workers = false }
            implementations.solver.parameters.execute = "wait"
        "#;
        let running = bench.run_until(manifest, "execute", 1);
        bench.file("worker.py", "half an edit");
        bench.release();
        assert_eq!(column(&bench.finish(running, 0).rows, "/status"), ["ok"; 2]);
    });
}

#[test]
fn variables_reach_only_the_worker_that_names_them() {
    both_ways(|bench| {
        bench.write("implementations.solver = { env.MODE = 'a b', pass_env = ['TOKEN'] }");
        bench.finish(
            Running::start(bench.metewand().args(["host", "run"]).env("TOKEN", "passed")),
            0,
        );
        let environment = |role| bench.asked_of(role)[0]["seen"]["environment"].clone();
        assert_has(&environment("implementation"), json!({"MODE": "a b", "TOKEN": "passed"}));
        let evaluators = environment("problem_evaluator");
        assert_eq!((evaluators.get("MODE"), evaluators.get("TOKEN")), (None, None));
    });
}

#[test]
fn a_passed_value_is_never_stored_even_if_the_worker_prints_it() {
    const VALUE: &str = "correct-horse-battery";
    both_ways(|bench| {
        bench.write(
            "implementations.solver = { pass_env = ['TOKEN'], parameters.execute = 'leak' }",
        );
        let run = bench
            .finish(Running::start(bench.metewand().args(["host", "run"]).env("TOKEN", VALUE)), 1);
        let explanation = bench.explain(&run.rows[0]);
        assert_mentions(&explanation["logs"].to_string(), &["the token is"]);
        assert!(!explanation.to_string().contains(VALUE));
        for file in files_below(&bench.dir.join(".metewand")) {
            assert!(
                !String::from_utf8_lossy(&fs::read(&file).unwrap()).contains(VALUE),
                "{file:?}"
            );
        }
    });
}

#[test]
fn numerical_libraries_are_told_the_thread_count() {
    let cores = std::thread::available_parallelism().unwrap().to_string();
    for (setting, count) in [("", "1"), ("run.threads = 'all'", cores.as_str())] {
        both_ways(|bench| {
            bench.run(setting, 0);
            let environment = &bench.asked_of("implementation")[0]["seen"]["environment"];
            for library in ["OMP", "OPENBLAS", "MKL", "RAYON", "NUMBA"] {
                assert_eq!(environment[format!("{library}_NUM_THREADS")], count, "{library}");
            }
        });
    }
}
