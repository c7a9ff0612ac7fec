//! Finding plugins in libraries, and refusing what cannot be used.

use std::{env, fs};

use serde_json::{Value, json};

use crate::builder::{Bench, Plugins, Running, assert_has, assert_mentions, library, sha256};

fn install(bench: &Bench, name: &str, place: &str) {
    bench.file(place, fs::read(library(name)).unwrap());
}

/// Runs with the folders `first` and `second` on the search path.
fn start(bench: &Bench, manifest: &str) -> Running {
    bench.write(manifest);
    let folders = env::join_paths(["absent", "first", "second"].map(|name| bench.dir.join(name)));
    let mut command = bench.metewand();
    Running::start(command.args(["host", "run"]).env("METEWAND_PLUGIN_PATH", folders.unwrap()))
}

/// The record of the implementation's launcher, after a run that succeeds.
fn launcher_used(bench: &Bench, choice: &str) -> Value {
    let manifest = format!("implementations.solver.launcher = {choice}");
    let explanation = bench.explain(&bench.finish(start(bench, &manifest), 0).rows[0]);
    let used = explanation["provenance"]["workers"]["implementation"]["plugins"].as_array();
    used.unwrap().iter().find(|plugin| plugin["kind"] == "launcher").unwrap().clone()
}

#[track_caller]
fn assert_refused(bench: &Bench, choice: &str, status: i32, parts: &[&str]) {
    let said = start(bench, &format!("implementations.solver.{choice}")).wait(status).stderr;
    assert_mentions(&said, parts);
    assert!(said.lines().count() <= 10, "{said}");
    assert!(bench.journal().is_empty());
}

fn system_library() -> Vec<u8> {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    fs::read(maps.split_whitespace().find(|word| word.contains("/libc.so")).unwrap()).unwrap()
}

#[test]
fn a_name_is_found_in_the_first_folder_that_has_it_and_recorded() {
    let bench = Bench::new(Plugins::BuiltIn);
    install(&bench, "unruly", "second/libunruly.so");
    bench.file("first/libc.so", system_library());
    bench.file("first/libbroken.so", "no library");
    let recorded =
        json!({"name": "plain", "version": "7.8.9", "sha256": sha256(&library("unruly"))});
    assert_has(&launcher_used(&bench, "'plain'"), recorded);

    bench.file("first/libunruly.so", [fs::read(library("unruly")).unwrap(), vec![0]].concat());
    let first = sha256(&bench.dir.join("first/libunruly.so"));
    assert_eq!(launcher_used(&bench, "'plain'")["sha256"], first);

    let second = sha256(&library("unruly"));
    let pinned = format!("{{ name = 'plain', sha256 = '{second}' }}");
    assert_eq!(launcher_used(&bench, &pinned)["sha256"], second);
}

#[test]
fn the_search_path_cannot_replace_a_built_in_plugin() {
    let bench = Bench::new(Plugins::BuiltIn);
    install(&bench, "local", "first/liblocal.so");
    assert_has(&launcher_used(&bench, "'local'"), json!({"name": "local", "sha256": null}));
}

#[test]
fn a_name_that_is_unknown_ambiguous_or_wrongly_pinned_is_refused() {
    let bench = Bench::new(Plugins::BuiltIn);
    install(&bench, "unruly", "first/liba.so");
    assert_refused(&bench, "launcher = 'plian'", 2, &["METEWAND_PLUGIN_PATH", "mean `plain`"]);
    let pinned = |name| format!("launcher = {{ name = '{name}', sha256 = '{:064}' }}", 0);
    assert_refused(&bench, &pinned("plain"), 3, &["`plain`", "liba.so", "update `sha256`"]);
    assert_refused(&bench, &pinned("local"), 2, &["`local` is built in", "remove `sha256`"]);
    install(&bench, "unruly", "first/libb.so");
    assert_refused(&bench, "launcher = 'plain'", 3, &["several libraries", "`plain`", "`path`"]);
}

#[test]
fn one_of_several_plugins_in_a_library_is_chosen_by_name() {
    let bench = Bench::new(Plugins::BuiltIn);
    install(&bench, "unruly", "libmany.so");
    let unnamed = "launcher.path = 'libmany.so'";
    assert_refused(&bench, unnamed, 3, &["libmany.so", "`plain`", "Choose one with `name`"]);
    assert_eq!(launcher_used(&bench, "{ path = 'libmany.so', name = 'plain' }")["name"], "plain");
}

#[test]
fn a_file_that_cannot_be_used_is_refused_with_its_remedy() {
    let bench = Bench::new(Plugins::BuiltIn);
    let choice = "launcher.path = 'libmine.so'";
    assert_refused(&bench, choice, 3, &["libmine.so", "cannot be read", "Build the plugin"]);
    let read = |name| fs::read(library(name)).unwrap();
    for (content, cause, remedy) in [
        (b"a text of some length, but no library".to_vec(), "not a shared library", "`cdylib`"),
        (read("local")[..20_000].to_vec(), "truncated", "copy it again"),
        (system_library(), "no Metewand plugin", "export!"),
        (read("pipe"), "only the transport `pipe`", "Check the `path`"),
        (read("other_abi"), "plugin API 99.0.0", "Rebuild it"),
        (read("no_layout"), "without layout information", "export!"),
    ] {
        bench.file("libmine.so", content);
        assert_refused(&bench, choice, 3, &["libmine.so", cause, remedy]);
    }
}

#[test]
fn a_bad_option_is_refused_at_its_line() {
    let bench = Bench::new(Plugins::BuiltIn);
    for (key, name, options, cause) in [
        ("launcher", "wrapper", "", "missing field `command`"),
        ("launcher", "wrapper", "command = []", "name the program"),
        ("launcher", "wrapper", "command = 'env'", "expected a sequence"),
        ("launcher", "wrapper", "command = ['no-such-program']", "install it"),
        ("launcher", "sandbox", "readonly = []", "`read_only`"),
        ("launcher", "sandbox", "writable = ['absent']", "cannot share absent"),
        ("transport", "stdio", "speed = 1", "remove `speed`"),
    ] {
        for source in [format!("name = '{name}'"), format!("path = {}", json!(library(name)))] {
            let choice = format!("{key} = {{ {source}, options = {{ {options} }} }}");
            assert_refused(&bench, &choice, 2, &[&format!("`{name}`"), cause, "metewand.toml:"]);
        }
    }
}

#[test]
fn a_panic_during_setup_refuses_the_run() {
    let bench = Bench::new(Plugins::BuiltIn);
    install(&bench, "unruly", "first/libunruly.so");
    assert_refused(&bench, "launcher = 'stillborn'", 3, &["`stillborn`", "trouble in setup"]);
}

#[test]
fn overwriting_a_library_does_not_touch_the_run_that_loaded_it() {
    let bench = Bench::new(Plugins::BuiltIn);
    install(&bench, "pipe", "libmine.so");
    let manifest =
        "implementations.solver = { transport.path = 'libmine.so', parameters.execute = 'wait' }";
    let running = bench.run_until(manifest, "execute", 1);
    bench.file("libmine.so", "");
    bench.release();
    let explanation = bench.explain(&bench.finish(running, 0).rows[0]);
    assert_mentions(&explanation["provenance"].to_string(), &[&sha256(&library("pipe"))]);
}
