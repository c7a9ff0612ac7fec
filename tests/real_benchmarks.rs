//! The benchmarks of real libraries and programs, each copied alone and run at a small size.

use std::fs;

use serde_json::{Value, json};

use crate::builder::{Bench, Plugins, Run, Running, assert_has, assert_mentions, column, text};

/// A copy of a benchmark, with `more` at the end of its manifest.
fn copy(name: &str, more: &str) -> Bench {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.copy_folder(&format!("benchmarks/{name}"));
    let manifest = fs::read_to_string(bench.dir.join("metewand.toml")).unwrap();
    bench.file("metewand.toml", manifest + more);
    bench
}

fn run(bench: &Bench, settings: &[&str], status: i32) -> Run {
    let mut host = bench.metewand();
    host.args(["host", "run", "--set", "run.repetitions=1"]);
    host.args(settings.iter().flat_map(|setting| ["--set", setting]));
    bench.finish(Running::start(bench.with_cargo(&mut host)), status)
}

fn metric(row: &Value, name: &str) -> f64 {
    row["metrics"][name].as_f64().unwrap_or_else(|| panic!("no {name} in {row:#}"))
}

#[test]
#[ignore = "needs gzip, xz and zstd"]
fn compression_accepts_only_archives_that_restore_the_file() {
    let bench = copy(
        "compression",
        r#"
        [implementations]
        lossy.program = ["sh", "-c", "head -c -1 \"$0\" | gzip", "{dataset}"]
        cut.program = ["sh", "-c", "gzip < \"$0\" | head -c -1", "{dataset}"]
        missing.program = ["no-such-compressor"]"#,
    );
    let sizes = ["source-code", "measurements"]
        .map(|name| format!("datasets.{name}.parameters.size=100000"));
    let run = run(&bench, &[&sizes[0], &sizes[1]], 1);
    for tool in ["gzip", "xz", "zstd"] {
        assert_eq!(column(&run.of(tool), "/status"), ["ok"; 8]);
        for row in run.of(tool) {
            assert!((2.0..8.0).contains(&metric(&row, "compression_ratio")), "{row:#}");
        }
    }
    let at = |tool, level: u8| {
        let mut rows = run.of(tool).into_iter();
        rows.find(|row| {
            row["dataset"] == "source-code" && row["implementation_parameters"]["level"] == level
        })
        .unwrap()
    };
    let sizes = [at("xz", 9), at("gzip", 9), at("gzip", 1)].map(|row| metric(&row, "bytes"));
    assert!(sizes.is_sorted_by(|a, b| a < b), "{sizes:?}");
    let memory = |row: Value| row["peak_memory_bytes"].as_u64().unwrap();
    assert!(memory(at("xz", 9)) > 2 * memory(at("xz", 0)));

    for cheat in ["lossy", "cut"] {
        assert_eq!(column(&run.of(cheat), "/status"), ["invalid"; 2]);
    }
    assert_mentions(text(&run.of("missing")[0]["reason"]), &["no-such-compressor"]);
}

#[test]
#[ignore = "needs uv and a Python package index"]
fn nearest_neighbours_gives_full_recall_only_to_a_full_search() {
    let bench = copy(
        "nearest-neighbours",
        r#"
        [implementations]
        repeats = { function = "cheats.py:repeats", environment = "numpy" }
        peeks = { function = "cheats.py:peeks", environment = "numpy" }"#,
    );
    bench.file(
        "cheats.py",
        "import exact
def peeks(radius): return {}
def repeats(points, queries, k):
    nearest = exact.query(points, **exact.build(points), queries=queries, k=1)['neighbours']
    return {'neighbours': nearest.repeat(k, axis=1)}",
    );
    let size = "datasets.clusters.parameters={n_points=3000, n_queries=50, dimension=32}";
    let run = run(&bench, &[size], 1);
    let recall = |name, parameters: Value| {
        let mut rows = run.of(name).into_iter();
        metric(&rows.find(|row| row["implementation_parameters"] == parameters).unwrap(), "recall")
    };
    assert_eq!(recall("exact", json!({})), 1.0);
    assert_eq!(recall("faiss-ivf", json!({"cells": 64, "probes": 64})), 1.0);
    assert!(recall("faiss-ivf", json!({"cells": 256, "probes": 1})) < 0.9);
    assert!(recall("usearch-hnsw", json!({"links": 16, "beam": 160})) > 0.95);
    assert_eq!(recall("repeats", json!({})), 0.1);
    assert_has(&run.of("peeks")[0], json!({"status": "failed"}));
    assert_mentions(text(&run.of("peeks")[0]["reason"]), &["radius", "hides"]);
    assert_eq!(run.with("status", "ok").len(), run.rows.len() - 1);
}

/// With `X` twice the identity, each coefficient is a shrunken `y / 2`: here 3, -1, 0 and 0.
const ORTHOGONAL: &str = "import numpy as np
def make(): return {'X': 2 * np.eye(4, order='F'), 'y': np.array([8., -4., 1., 0.])}";

#[test]
#[ignore = "needs uv, a Python package index, Cargo's registry, and R with glmnet"]
fn five_lasso_solvers_reach_one_optimum() {
    let bench =
        copy("lasso", "[datasets.orthogonal]\nfunction = 'known.py:make'\nenvironment = 'sklearn'");
    bench.file("known.py", ORTHOGONAL);
    let settings = [
        "datasets.dense.parameters={n_samples=50, n_features=100}",
        "datasets.sparse.parameters={n_samples=100, n_features=200, density=0.05}",
        "problems.lasso.grid.strength=[0.25]",
        "run.max_time='100s'",
        // It compiles in a fraction of the time.
        "implementations.rust-cd.env.CARGO_PROFILE_RELEASE_OPT_LEVEL='0'",
    ];
    let run = run(&bench, &settings, 0);
    for dataset in ["dense", "sparse", "diabetes", "orthogonal"] {
        let points = run.with("dataset", dataset);
        let ends: Vec<_> = points.iter().filter(|row| row["verdict"] == "reached").collect();
        assert_eq!(ends.len(), 5, "{points:#?}");
        assert!(points.len() > ends.len(), "there are no curves");

        let objectives = ends.iter().map(|end| metric(end, "objective"));
        let best = objectives.clone().fold(f64::INFINITY, f64::min);
        assert!(objectives.clone().all(|value| value / best - 1.0 < 1e-5), "{ends:#?}");
        for point in &points {
            let bound = metric(point, "objective") - metric(point, "duality_gap");
            assert!(bound <= best * (1.0 + 1e-12), "the gap is no certificate: {point:#}");
        }
        if dataset == "orthogonal" {
            // The residual is 2, -2, 1, 0, and alpha is 1.
            assert!((best - (9.0 / 8.0 + 4.0)).abs() < 1e-9, "{best}");
        }
    }
}
