//! What a worker writes is verified before anyone uses it.

use serde_json::json;

use crate::builder::{Bench, Plugins, assert_has, assert_mentions, both_ways, column, text};

/// Faults that `worker.py` can give to the output of any role.
const ENVELOPE: [&str; 5] =
    ["no_manifest", "cut_short", "duplicate_keys", "unknown_field", "wrong_version"];
/// Those of a dataset or a result.
const INVENTORY: [&str; 11] = [
    "undeclared_file",
    "empty_directory",
    "missing_file",
    "symbolic_link",
    "hard_link",
    "special_file",
    "wrong_digest",
    "wrong_size",
    "repeated_path",
    "dotted_path",
    "lists_itself",
];
/// Those of a result or metrics.
const DATA: [&str; 3] = ["huge_number", "not_finite", "foreign_schema"];

#[test]
fn a_bad_result_never_reaches_the_evaluator_even_without_validators() {
    let faults = [&ENVELOPE[..], &INVENTORY, &DATA, &["unsorted"]].concat();
    both_ways(|bench| {
        let manifest = format!(
            "problems.sum.validators = []
            implementations.healthy = {{}}
            implementations.faulty.grid.spoil = {faults:?}"
        );
        let run = bench.run(&manifest, 1);
        assert_eq!(run.of("faulty").len(), faults.len());
        for row in run.of("faulty") {
            assert_has(
                &row,
                json!({"status": "failed", "failure": "invalid_output", "time_ns": null}),
            );
            assert!(!text(&bench.explain(&row)["advice"]).is_empty());
        }
        assert_eq!(run.of("healthy")[0]["status"], "ok");
        assert_eq!(bench.asked("evaluate").len(), 1);
    });
}

#[test]
fn a_manifests_path_must_be_normalized() {
    both_ways(|bench| {
        let run = bench.run(
            "implementations.solver.grid.manifest = ['nested/../result.json', './result.json']",
            1,
        );
        assert_eq!(column(&run.rows, "/failure"), ["invalid_output"; 2]);
    });
}

#[test]
fn a_bad_dataset_never_reaches_an_implementation() {
    let faults = [&ENVELOPE[..], &INVENTORY].concat();
    both_ways(|bench| {
        let run = bench.run(&format!("datasets.faulty.grid.spoil = {faults:?}"), 1);
        assert_eq!(column(&run.rows, "/failure"), vec!["dataset_failed"; faults.len()]);
        for row in &run.rows {
            assert_eq!(bench.explain(row)["phase"], "verify", "{row:#}");
        }
        assert!(bench.asked("prepare").is_empty());
    });
}

#[test]
fn bad_metrics_fail_the_evaluator() {
    let faults = [&ENVELOPE[..], &DATA].concat();
    both_ways(|bench| {
        let run = bench.run(&format!("problems.faulty.grid.spoil = {faults:?}"), 1);
        assert_eq!(column(&run.rows, "/failure"), vec!["evaluator_failed"; faults.len()]);
    });
}

#[test]
fn each_attempt_writes_into_an_empty_folder() {
    both_ways(|bench| {
        // Each of ten processes makes a warm-up and two attempts.
        bench.run("run = { repetitions = 20, warmup = 1 }", 0);
        assert_eq!(column(&bench.asked("execute"), "/seen/result_dir"), vec![json!({}); 30]);
    });
}

#[test]
fn a_result_schema_applies_by_path_or_inline() {
    for schema in ["'schemas/result.json'", "{ properties.answer.maximum = 6 }"] {
        both_ways(|bench| {
            bench.file("schemas/result.json", r#"{"properties": {"answer": {"maximum": 6}}}"#);
            let manifest = format!(
                "problems.sum.result_schema = {schema}
                implementations = {{ within = {{}}, beyond.parameters.answer = 7 }}"
            );
            let run = bench.run(&manifest, 1);
            assert_eq!(run.of("within")[0]["status"], "ok");
            assert_eq!(run.of("beyond")[0]["failure"], "invalid_output");
            assert_mentions(text(&run.of("beyond")[0]["reason"]), &["answer"]);
        });
    }
}

#[test]
fn dataset_and_metrics_schemas_apply() {
    both_ways(|bench| {
        bench.file("data.txt", "");
        let manifest = r#"
            [datasets]
            good.schema.properties.files.maxItems = 1
            short.schema.properties.files.minItems = 2
            fixed = { files = ["data.txt"], schema.properties.files.minItems = 2 }
            [problems]
            good.metrics_schema.required = ["error"]
            demanding = { datasets = ["good"], metrics_schema.required = ["loss"] }
        "#;
        let run = bench.run(manifest, 1);
        assert_has(&run.with("status", "ok")[0], json!({"dataset": "good", "problem": "good"}));
        assert_eq!(run.with("dataset", "short")[0]["failure"], "dataset_failed");
        assert_eq!(run.with("dataset", "fixed")[0]["failure"], "dataset_failed");
        assert_eq!(run.with("problem", "demanding")[0]["failure"], "evaluator_failed");
    });
}

#[test]
fn output_beyond_the_stated_limits_fails_its_attempt() {
    let bench = Bench::new(Plugins::BuiltIn);
    let manifest = "implementations.a.grid.spoil = ['deep_folders', 'deep_data', 'huge_envelope', 'many_files']";
    let rows = bench.run(manifest, 1).rows;
    assert_eq!(column(&rows, "/failure"), ["invalid_output"; 4]);
    for (row, limit) in rows.iter().zip(["64", "nest", "64", "100"]) {
        assert_mentions(text(&row["reason"]), &[limit]);
    }
}
