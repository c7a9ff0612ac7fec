//! Choosing, loading and listing plugins.

use std::fs;

use serde_json::{Value, json};

use crate::builder::{
    Plugins, assert_has, assert_mentions, both_ways, column, library, sha256, text,
};

/// The digest by which a plugin is recorded.
fn digest(plugins: Plugins, name: &str) -> Value {
    json!((plugins == Plugins::Shared).then(|| sha256(&library(name))))
}

fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|plugin| plugin["name"] == name).expect(name)
}

#[test]
fn the_plugins_in_force_are_listed() {
    both_ways(|bench| {
        bench.write("");
        let listed = &bench.json(&["host", "plugins"])["plugins"];
        assert_eq!(listed.as_array().unwrap().len(), 3);
        let words = bench.start(&["host", "plugins"]).wait(0).stdout;
        for (kind, name) in [("launcher", "local"), ("transport", "pipe"), ("validator", "schema")]
        {
            let origin = match bench.plugins {
                Plugins::BuiltIn => json!("built-in"),
                Plugins::Shared => json!(library(name)),
            };
            let plugin = named(listed, name);
            assert_has(
                plugin,
                json!({"kind": kind, "origin": origin, "sha256": digest(bench.plugins, name), "options": {}}),
            );
            assert_eq!(plugin["roles"].as_array().unwrap().len(), 3);
            assert_mentions(&words, &[kind, name, text(&plugin["version"]), text(&origin)]);
        }
        assert!(bench.journal().is_empty());
    });
}

#[test]
fn a_workers_choice_comes_before_its_roles_and_that_before_the_general_one() {
    both_ways(|bench| {
        let (general, other) = (bench.plugins, bench.plugins.other());
        let manifest = format!(
            "plugins.implementation.launcher = {}
            plugins.evaluator.transport = {}
            implementations = {{ plain = {{}}, own.launcher = {} }}",
            other.choose("local"),
            other.choose("pipe"),
            general.choose("local"),
        );
        let run = bench.run(&manifest, 0);
        for (implementation, role, name, expected) in [
            ("own", "implementation", "local", general),
            ("plain", "implementation", "local", other),
            ("plain", "implementation", "pipe", general),
            ("plain", "evaluator", "local", general),
            ("plain", "evaluator", "pipe", other),
            ("plain", "dataset", "pipe", general),
        ] {
            let explanation = bench.explain(&run.of(implementation)[0]);
            let used = named(&explanation["provenance"]["workers"][role]["plugins"], name);
            assert_eq!(
                used["sha256"],
                digest(expected, name),
                "{name} for the {role} of {implementation}"
            );
        }
    });
}

#[test]
fn a_problem_may_choose_its_own_validators() {
    both_ways(|bench| {
        let other = bench.plugins.other();
        let manifest = format!(
            "problems.sum = {{ validators = [{}], result_schema.required = ['absent'] }}",
            other.choose("schema")
        );
        let row = &bench.run(&manifest, 1).rows[0];
        assert_eq!(row["failure"], "invalid_output");
        let used = &bench.explain(row)["provenance"]["workers"]["evaluator"]["plugins"];
        assert_eq!(named(used, "schema")["sha256"], digest(other, "schema"));
    });
}

#[test]
fn a_library_that_will_not_load_stops_the_host() {
    let whole = fs::read(library("local")).unwrap();
    for content in [&b""[..], b"not a library", &whole[..20_000]] {
        both_ways(|bench| {
            bench.file("libmine.so", content);
            bench.write("implementations.solver.launcher.path = 'libmine.so'");
            assert_mentions(&bench.start(&["host", "run"]).wait(3).stderr, &["libmine.so"]);
            assert!(bench.journal().is_empty());
        });
    }
}

#[test]
fn a_pinned_library_must_have_its_digest() {
    let path = library("pipe");
    let pinned = |digest: &str| {
        format!(
            "implementations.solver.transport = {{ path = {}, sha256 = '{digest}' }}",
            json!(path)
        )
    };
    let actual = sha256(&path);
    both_ways(|bench| {
        bench.write(&pinned(&"0".repeat(64)));
        assert_mentions(&bench.start(&["host", "run"]).wait(3).stderr, &[&actual]);
        assert_eq!(column(&bench.run(&pinned(&actual), 0).rows, "/status"), ["ok"]);
    });
}

#[test]
fn reading_results_loads_no_plugin_and_starts_no_worker() {
    both_ways(|bench| {
        bench.file("libmine.so", fs::read(library("schema")).unwrap());
        let run = bench.run("problems.sum.validators = [{ path = 'libmine.so' }]", 0);
        bench.file("libmine.so", "no longer a library");
        let journal = bench.journal();

        assert_eq!(bench.export(&[]), run.rows);
        assert_eq!(bench.json(&["status"])["counts"]["ok"], 1);
        assert_eq!(bench.explain(&run.rows[0])["attempt"], run.rows[0]);
        assert_eq!(bench.journal(), journal);
    });
}
