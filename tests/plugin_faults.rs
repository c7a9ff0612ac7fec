//! Plugins that panic, kill the host or measure nothing.

use serde_json::json;

use crate::builder::{
    Bench, Plugins, Running, assert_has, assert_mentions, column, library, text, wait_until,
};

fn unruly(name: &str) -> String {
    format!("{{ path = {}, name = '{name}' }}", json!(library("unruly")))
}

#[test]
fn a_launcher_or_transport_that_panics_fails_only_its_own_attempts() {
    for (kind, message) in [("launcher", "trouble in launch"), ("transport", "trouble in send")] {
        let bench = Bench::new(Plugins::BuiltIn);
        let manifest =
            format!("implementations = {{ bad.{kind} = {}, good = {{}} }}", unruly("panicking"));
        let run = bench.run(&manifest, 1);
        let failed = &run.of("bad")[0];
        assert_eq!(failed["failure"], "plugin_error");
        assert_mentions(text(&failed["reason"]), &[kind, "`panicking`", message]);
        assert_eq!(column(&run.of("good"), "/status"), ["ok"]);
    }
}

#[test]
fn where_memory_cannot_be_measured_its_figure_is_null_and_a_limit_stops_the_run() {
    let bench = Bench::new(Plugins::BuiltIn);
    let run = bench.run(&format!("implementations.solver.launcher = {}", unruly("unmetered")), 0);
    assert_has(&run.rows[0], json!({"cpu_time_ns": null, "peak_memory_bytes": null}));
    for command in ["check", "run"] {
        let said = bench.start(&[command, "--set", "run.memory=1GiB"]).wait(3).stderr;
        assert_mentions(&said, &["cannot enforce `memory`", "`unmetered`"]);
    }
}

/// The validator misbehaves on its third result. Without further calls, that is the third attempt's.
fn validated_by(name: &str) -> String {
    format!(
        "run = {{ repetitions = 4, reuse_workers = false }}
        plugins.implementation.validators = [{}]",
        unruly(name)
    )
}

#[test]
fn a_validator_that_panics_fails_only_that_attempt() {
    let run = Bench::new(Plugins::BuiltIn).run(&validated_by("panicking"), 1);
    assert_eq!(column(&run.rows, "/status"), ["ok", "ok", "failed", "ok"]);
    assert_eq!(run.rows[2]["failure"], "plugin_error");
    assert_mentions(text(&run.rows[2]["reason"]), &["`panicking`", "trouble in validate"]);
}

#[test]
fn a_plugin_that_kills_the_host_loses_no_finished_attempt() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.write(&validated_by("aborting"));
    // The shell turns SIGABRT into a status.
    let mut shell = bench.command("sh");
    shell.args(["-c", "ulimit -c 0; \"$0\" host run; exit", env!("CARGO_BIN_EXE_metewand")]);
    Running::start(&mut shell).wait(134);
    wait_until("the workers to end", || !bench.has_live_worker());
    assert_eq!(column(&bench.export(&[]), "/status"), ["ok"; 2]);
}
