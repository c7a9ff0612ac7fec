//! Workers written with the Python SDK, run by the real binary.

#[allow(dead_code, unused_imports, reason = "the end-to-end tests use the rest")]
mod builder;

use std::fs;
use std::path::Path;

use builder::{Bench, Run, Running, both_ways, column, files_below, repository};

/// Reports the mark of the SDK that it imported, and whether it could import `ambient`.
const REPORTER: &str = "
import importlib.util, metewand

def evaluate(dataset, contract, parameters, result, metrics):
    ambient = importlib.util.find_spec('ambient') is not None
    metewand.write_metrics(metrics, {'mark': getattr(metewand, 'MARK', 'host'), 'ambient': ambient})
    return 'not_required'

metewand.serve_evaluator(evaluate)
";

fn example(bench: &Bench) {
    bench.copy_folder("benchmarks/python-sdk");
    bench.write_verbatim(&fs::read_to_string(bench.dir.join("metewand.toml")).unwrap());
}

fn run(bench: &Bench, status: i32) -> Run {
    bench.finish(bench.start(&["host", "run"]), status)
}

fn copy_sdk(into: &Path, mark: &str) {
    let source = repository().join("sdk/python/src");
    for file in files_below(&source.join("metewand")) {
        if file.extension().is_some_and(|extension| extension == "py") {
            let text = fs::read_to_string(&file).unwrap() + &format!("MARK = '{mark}'\n");
            let copy = into.join(file.strip_prefix(&source).unwrap());
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::write(copy, text).unwrap();
        }
    }
}

fn write_reporter(bench: &Bench, python: &str, sources: &str) {
    bench.file("report.py", REPORTER);
    bench.write(&format!(
        "problems.sum.evaluator = {{ command = ['{python}', 'report.py'], sources = [{sources}] }}"
    ));
}

#[test]
fn the_example_runs_and_its_results_are_stored() {
    both_ways(|bench| {
        example(bench);
        let run = run(bench, 0);
        assert_eq!(column(&run.rows, "/status"), ["ok"; 20]);
        for row in &run.rows {
            let cancels = row["dataset_parameters"]["line"] == "far"
                && row["implementation_parameters"]["centered"] == false;
            let error = row["metrics"]["absolute_error"].as_f64().unwrap();
            assert!(if cancels { error > 0.01 } else { error == 0.0 }, "{row:#}");
            assert_eq!(row["verdict"], if cancels { "not_reached" } else { "reached" });
        }
    });
}

#[test]
fn the_host_checks_the_data_and_any_schema_that_a_worker_names() {
    both_ways(|bench| {
        example(bench);
        let script = fs::read_to_string(bench.dir.join("solve.py")).unwrap();
        for (index, (arguments, is_valid)) in [
            ("{'slope': 0.6}, schema='schemas/result.json'", true),
            ("{'slope': 0.6}, schema='schemas/metrics.json'", false),
            ("{'slope': 0.6, 'intercept': 2.2}", false),
        ]
        .into_iter()
        .enumerate()
        {
            bench.file("solve.py", script.replace(r#"{"slope": self.slope}"#, arguments));
            let rows = run(bench, i32::from(!is_valid)).rows;
            assert!(!rows.is_empty());
            assert!(
                rows.iter().all(|row| (row["status"] == "ok") == is_valid),
                "{index}: {rows:#?}"
            );
        }
    });
}

#[test]
fn a_copy_among_the_sources_wins() {
    both_ways(|bench| {
        copy_sdk(&bench.dir, "sources");
        write_reporter(bench, "python3", "'metewand'");
        assert_eq!(column(&run(bench, 0).rows, "/metrics/mark"), ["sources"]);
    });
}

#[test]
fn a_virtual_environment_gets_the_hosts_copy_until_it_has_its_own() {
    both_ways(|bench| {
        let environment = bench.home().join("environment");
        let mut create = bench.command("python3");
        Running::start(create.args(["-m", "venv", "--without-pip"]).arg(&environment)).wait(0);
        let python = environment.join("bin/python");
        let python = python.to_str().unwrap();
        write_reporter(bench, python, "'report.py'");
        assert_eq!(column(&run(bench, 0).rows, "/metrics/mark"), ["host"]);

        let script = "import sysconfig; print(sysconfig.get_path('purelib'), end='')";
        let packages = Running::start(bench.command(python).args(["-c", script])).wait(0).stdout;
        copy_sdk(Path::new(&packages), "environment");
        let fresh = bench.start(&["host", "run"]);
        assert_eq!(column(&bench.finish(fresh, 0).rows, "/metrics/mark"), ["environment"]);
    });
}

#[test]
fn the_callers_pythonpath_is_not_inherited() {
    both_ways(|bench| {
        let ambient = bench.home().join("ambient");
        copy_sdk(&ambient, "caller");
        fs::write(ambient.join("ambient.py"), "").unwrap();
        write_reporter(bench, "python3", "'report.py'");
        let mut command = bench.metewand();
        command.args(["host", "run"]).env("PYTHONPATH", &ambient);
        let rows = bench.finish(Running::start(&mut command), 0).rows;
        assert_eq!(column(&rows, "/metrics/mark"), ["host"]);
        assert_eq!(column(&rows, "/metrics/ambient"), [false]);
    });
}
