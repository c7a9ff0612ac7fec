//! Optional capabilities: a worker sees only what it offered to take.

use serde_json::json;

use crate::builder::{Bench, assert_has, assert_mentions, both_ways, column, text};

/// The implementation must have had one process, and exactly these requests for each of its calls.
#[track_caller]
fn assert_each_call_is(bench: &Bench, requests: &str) {
    let calls = vec![requests; bench.asked("execute").len()].join(" ");
    assert_eq!(bench.conversation("implementation"), format!("hello {calls} shutdown"));
}

#[test]
fn semantics_reach_only_an_evaluator_that_offers_to_take_them() {
    both_ways(|bench| {
        let manifest = r#"
            [problems.ruled]
            evaluator.command = ["./worker.py", "offers=problem_semantics"]
            parameters.name = "ruled"
            semantics = { norm = "l2", tolerance = 0.5 }
            [problems.unruled]
            evaluator.command = ["./worker.py", "offers=problem_semantics"]
            parameters.name = "unruled"
            [problems.plain]
            parameters.name = "plain"
        "#;
        bench.run(manifest, 0);
        let asked = bench.asked("evaluate");
        let semantics = |name| {
            let entry = asked.iter().find(|entry| entry["script"]["name"] == name).unwrap();
            entry["request"].get("problem_semantics").cloned()
        };
        assert_eq!(semantics("ruled"), Some(json!({"norm": "l2", "tolerance": 0.5})));
        assert_eq!(semantics("unruled"), Some(json!({})));
        assert_eq!(semantics("plain"), None);
    });
}

#[test]
fn semantics_that_the_evaluator_cannot_take_are_a_mistake() {
    both_ways(|bench| {
        bench.write("problems.sum.semantics.norm = 'l2'");
        let output = bench.start(&["host", "run"]).wait(2);
        assert_mentions(&output.stderr, &["metewand.toml:", "problem_semantics"]);
        assert_eq!((bench.asked("materialize"), bench.asked("prepare")), (vec![], vec![]));
        assert!(!bench.has_live_worker());
    });
}

#[test]
fn an_implementation_that_is_not_applicable_is_no_fault() {
    both_ways(|bench| {
        let manifest = r#"
            run.repetitions = 2
            [implementations.choosy]
            command = ["./worker.py", "offers=applicability"]
            parameters.outcome = "not_applicable"
        "#;
        let run = bench.run(manifest, 0);
        assert_eq!(column(&run.rows, "/status"), ["not_applicable"; 2]);
        assert_has(&run.rows[0], json!({"failure": null, "time_ns": null, "metrics": null}));
        assert_mentions(text(&run.rows[0]["reason"]), &["as the script says"]);
        assert!(bench.asked("prepare").is_empty());
    });
}

#[test]
fn applicability_is_asked_before_preparing() {
    both_ways(|bench| {
        let manifest = r#"
            problems.sum.parameters.offset = 2
            [implementations.choosy]
            command = ["./worker.py", "offers=applicability"]
            parameters.block = 64
        "#;
        bench.run(manifest, 0);
        assert_each_call_is(bench, "check_applicability prepare execute reset");
        let prepare = &bench.asked("prepare")[0]["request"];
        assert_has(
            &bench.asked("check_applicability")[0]["request"],
            json!({
                "dataset_dir": prepare["dataset_dir"],
                "dataset_manifest": "manifest.json",
                "problem_contract_id": prepare["problem_contract_id"],
                "problem_parameters": {"offset": 2},
                "implementation_parameters": {"block": 64},
            }),
        );
    });
}

#[test]
fn an_unknown_capability_is_ignored() {
    both_ways(|bench| {
        bench.run("implementations.solver.command = ['./worker.py', 'offers=telepathy']", 0);
        assert_each_call_is(bench, "prepare execute reset");
    });
}
