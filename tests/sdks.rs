//! Workers that use the SDKs, through the host.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Deserializer, Value, json};

use crate::builder::{
    Bench, Plugins, Running, assert_has, assert_mentions, both_ways, column, repository, text,
};

const KINDS: [&str; 3] = ["raw", "python", "rust"];
const EXAMPLE: &str = "benchmarks/rust-sdk";
const RUN_EXAMPLE: [&str; 4] = ["host", "run", "--set", "run.repetitions=2"];

/// The paths of the native workers, by name. Cargo builds no other package's programs for a test.
pub static PROGRAMS: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    let output = Command::new(env!("CARGO"))
        .args(["build", "--message-format=json-render-diagnostics"])
        .args(["--package=prime-count", "--bins"])
        .args(["--package=metewand-runtime", "--example=conformance"])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let messages = Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let program = |message: Value| {
        let path = message["executable"].as_str()?.to_owned();
        Some((text(&message["target"]["name"]).to_owned(), path))
    };
    messages.map(Result::unwrap).filter_map(program).collect()
});

fn command(kind: &str, role: &str) -> Value {
    match (kind, role) {
        ("raw", "dataset") => json!(["./dataset-materializer"]),
        ("raw", "implementation") => json!(["./implementation"]),
        ("raw", _) => json!(["./problem-evaluator"]),
        ("python", _) => json!(["python3", repository().join("tests/sdk_worker.py"), role]),
        _ => json!([PROGRAMS["conformance"], role]),
    }
}

/// A dataset, a problem and an implementation, each named for the kind of its worker.
fn parts(kind: &str) -> String {
    let [dataset, evaluator, implementation] =
        ["dataset", "evaluator", "implementation"].map(|role| command(kind, role));
    format!(
        r#"
        [datasets.{kind}]
        command = {dataset}
        parameters.values = [1, 2, 3]
        schema = "schemas/dataset.json"

        [problems.{kind}]
        evaluator.command = {evaluator}
        parameters.offset = 2
        result_schema = "schemas/result.json"
        metrics_schema = "schemas/metrics.json"

        [implementations.{kind}]
        command = {implementation}
        parameters.algorithm = "sum"
        "#
    )
}

#[test]
fn every_mix_of_raw_python_and_rust_gives_the_same_metrics() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.copy_folder("fixtures/worker-protocol/v1");
    // Its answer is 3 short, which shows that each evaluator measures something.
    let wrong = "[implementations.wrong]\nparameters.answer = 5";
    bench.write(&(KINDS.map(parts).concat() + wrong));
    let run = bench.finish(bench.start(&["host", "run"]), 1);
    assert_eq!(column(&run.of("wrong"), "/metrics/absolute_error"), [3; 9]);

    let mut mixes = BTreeSet::new();
    for row in KINDS.iter().flat_map(|kind| run.of(kind)) {
        let expected = json!({
            "status": "ok", "verdict": "reached", "metrics": {"absolute_error": 0},
            "dataset_digest": run.rows[0]["dataset_digest"],
        });
        assert_has(&row, expected);
        let mix = ["dataset", "implementation", "problem"].map(|part| text(&row[part]).to_owned());
        let workers = &bench.explain(&row)["provenance"]["workers"];
        for (role, kind) in ["dataset", "implementation", "evaluator"].iter().zip(&mix) {
            let sdk = json!({"name": format!("metewand-{kind}"), "version": "0.1.0"});
            assert_eq!(workers[role]["sdk"], if kind == "raw" { Value::Null } else { sdk });
        }
        mixes.insert(mix);
    }
    assert_eq!(mixes.len(), 27);
}

#[test]
fn a_rust_panic_is_found_through_status_and_explain() {
    both_ways(|bench| {
        bench.copy_folder("fixtures/worker-protocol/v1");
        bench.write(&format!("{}parameters.panic = 'the pivot is zero'", parts("rust")));
        bench.start(&["host", "run", "--output-dir", "RUN"]).wait(1);
        let status = bench.json(&["status", "--output-dir", "RUN"]);
        let id = text(&status["failures"][0]["diagnostic_id"]);
        let explanation = bench.start(&["explain", id, "--output-dir", "RUN"]).wait(0).stdout;
        assert_mentions(
            &explanation,
            &["operation_failed", "panicked: the pivot is zero", "panicked at", "roles.rs"],
        );
    });
}

#[track_caller]
fn assert_all_primes_counted(rows: &[Value]) {
    assert_eq!(column(rows, "/verdict"), ["reached"; 8]);
    assert_eq!(column(rows, "/metrics/error"), [0; 8]);
}

/// The workspace's own build stands in for `build`, which would compile every dependency again.
#[test]
fn the_rust_example_holds_counts_against_its_reference() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.copy_folder(EXAMPLE);
    let mut manifest = fs::read_to_string(bench.dir.join("metewand.toml"))
        .unwrap()
        .replace(r#", "../../sdk/rust""#, "")
        .replace(r#"["cargo", "build", "--release"]"#, r#"["true"]"#);
    for (name, path) in &*PROGRAMS {
        manifest =
            manifest.replace(&format!("\"target/release/{name}\""), &json!(path).to_string());
    }
    bench.write_verbatim(&manifest);
    assert_all_primes_counted(&bench.finish(bench.start(&RUN_EXAMPLE), 0).rows);

    bench.file("reference.json", r#"{"10000": 1231}"#);
    bench.write_verbatim(&manifest.replace(", 1_000_000", ""));
    let run = bench.finish(bench.start(&RUN_EXAMPLE), 1);
    assert_eq!(column(&run.with("verdict", "invalid"), "/metrics/error"), [2; 4]);
}

#[test]
#[ignore = "needs Cargo's registry, and a minute to compile"]
fn the_rust_example_builds_itself() {
    let bench = Bench::new(Plugins::BuiltIn);
    let mut host = bench.metewand();
    host.args(RUN_EXAMPLE).args(["--output-dir", "RUN"]).arg(repository().join(EXAMPLE));
    Running::start(bench.with_cargo(&mut host)).wait(0);
    assert_all_primes_counted(&bench.export(&["--output-dir", "RUN"]));
}

#[test]
fn the_host_derives_the_seeds_of_the_shared_vectors() {
    let vectors = fs::read(repository().join("fixtures/vectors/seeds.json")).unwrap();
    let vectors: Value = serde_json::from_slice(&vectors).unwrap();
    for case in vectors["derived"].as_array().filter(|cases| !cases.is_empty()).unwrap() {
        let (bench, expected) = (Bench::new(Plugins::BuiltIn), case["seeds"].as_array().unwrap());
        let manifest = format!("run = {{ seed = {}, seeds = {} }}", case["seed"], expected.len());
        let run = bench.run(&manifest, 0);
        // A row holds only the implementation's seed.
        let seeds = match text(&case["purpose"]) {
            "implementation" => column(&run.rows, "/seed"),
            _ => column(&bench.asked("materialize"), "/request/dataset_seed"),
        };
        assert_eq!(&seeds, expected, "{case}");
    }
}
