//! What holds under every launcher and transport, and what `wrapper` and `stdio` add.

use std::fs;

use serde_json::{Value, json};

use crate::builder::{Bench, Plugins, assert_mentions, both_ways, column, library};

/// `[plugins]` with this launcher and each transport, built in and from libraries.
fn lineups(launcher: &str, options: &str) -> Vec<String> {
    let by_name = |name: &str| format!("name = '{name}'");
    let by_path = |name: &str| format!("path = {}", json!(library(name)));
    let lineup = |launcher: String, transport: String| {
        format!(
            "\n[plugins]\nlauncher = {{ {launcher}, options = {{ {options} }} }}
            transport = {{ {transport} }}"
        )
    };
    let both = |transport| {
        [
            lineup(by_name(launcher), by_name(transport)),
            lineup(by_path(launcher), by_path(transport)),
        ]
    };
    ["pipe", "stdio"].into_iter().flat_map(both).collect()
}

fn metrics_of_sum(plugins: &str) -> Vec<Value> {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.copy_folder("benchmarks/sum");
    let manifest = fs::read_to_string(bench.dir.join("metewand.toml")).unwrap();
    let smaller = manifest.replace("200_000", "500").replace("repetitions = 10", "repetitions = 1");
    bench.write_verbatim(&(smaller + plugins));
    column(&bench.finish(bench.start(&["host", "run"]), 0).rows, "/metrics/relative_error")
}

fn assert_same_metrics(launcher: &str, options: &str) {
    let expected = metrics_of_sum("");
    assert!(expected.len() == 5 && expected.iter().all(Value::is_number));
    for plugins in lineups(launcher, options) {
        assert_eq!(metrics_of_sum(&plugins), expected, "{plugins}");
    }
}

/// `Bench::run` checks that nothing is left.
fn assert_timeout_leaves_nothing(launcher: &str, options: &str) {
    let stubborn = "[implementations.stubborn]
        parameters.execute = 'ignore_term leave_child hang'
        run.timeout = '1s'";
    for plugins in lineups(launcher, options) {
        let bench = Bench::new(Plugins::BuiltIn);
        let run = bench.run(&format!("{stubborn}{plugins}"), 1);
        assert_eq!(column(&run.rows, "/failure"), ["timeout"], "{plugins}");
        assert_eq!(bench.asked("child").len(), 1);
    }
}

/// It stays the worker's parent, as `perf stat` does.
const SHELL: &str = r#"command = ['sh', '-c', '"$@"; exit', 'sh']"#;

#[test]
fn metrics_are_the_same_under_local_and_wrapper() {
    assert_same_metrics("local", "");
    assert_same_metrics("wrapper", SHELL);
}

#[test]
#[ignore = "needs bubblewrap"]
fn metrics_are_the_same_in_the_sandbox() {
    assert_same_metrics("sandbox", "");
}

#[test]
fn a_timeout_leaves_nothing_under_local() {
    assert_timeout_leaves_nothing("local", "");
}

#[test]
fn a_timeout_leaves_nothing_under_wrapper() {
    assert_timeout_leaves_nothing("wrapper", SHELL);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_timeout_leaves_nothing_in_the_sandbox() {
    // The worker keeps its journal and its lock in HOME.
    assert_timeout_leaves_nothing("sandbox", "writable = ['..']");
}

#[test]
fn a_wrapper_may_be_a_script_beside_the_manifest() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("wrap.sh", "WRAPPED=yes exec \"$@\"");
    let launcher = "{ name = 'wrapper', options.command = ['sh', 'wrap.sh'] }";
    bench.run(&format!("implementations.solver.launcher = {launcher}"), 0);
    let mark = |role| bench.asked_of(role)[0]["seen"]["environment"]["WRAPPED"].clone();
    assert_eq!([mark("implementation"), mark("problem_evaluator")], [json!("yes"), Value::Null]);
}

#[test]
fn stdio_passes_a_wrapper_that_closes_descriptors_but_is_no_fallback() {
    both_ways(|bench| {
        let closing = "[implementations.solver]
            launcher.name = 'wrapper'
            launcher.options.command = [
                'python3', '-c', 'import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))'
            ]";
        let failed = &bench.run(closing, 1).rows[0];
        assert_mentions(&bench.explain_in_words(failed), &["Traceback"]);
        let chosen = format!("{closing}\ntransport = {}", bench.plugins.choose("stdio"));
        assert_eq!(column(&bench.run(&chosen, 0).rows, "/status"), ["ok"]);
    });
}
