//! The raw workers of `fixtures/worker-protocol/v1`.

use serde_json::json;

use crate::builder::{Bench, Run, assert_has, assert_mentions, both_ways, column, text};

const CHAIN: &str = r#"
[datasets.numbers]
command = ["./dataset-materializer"]
parameters = { values = [1, 2, 3] }
schema = "schemas/dataset.json"

[problems.sum]
evaluator = { command = ["./problem-evaluator"] }
result_schema = "schemas/result.json"
metrics_schema = "schemas/metrics.json"
parameters = { offset = 2 }

[implementations.raw]
command = ["./implementation"]
parameters = { algorithm = "sum" }
"#;

fn run(bench: &Bench, manifest: &str, status: i32) -> Run {
    bench.copy_folder("fixtures/worker-protocol/v1");
    bench.run(manifest, status)
}

#[test]
fn the_three_roles_form_a_chain() {
    both_ways(|bench| {
        let run = run(bench, &format!("run.repetitions = 3\n{CHAIN}"), 0);
        assert_eq!(column(&run.rows, "/repetition"), [0, 1, 2]);
        for row in &run.rows {
            assert_has(
                row,
                json!({"status": "ok", "verdict": "reached", "metrics": {"absolute_error": 0}}),
            );
        }
        let workers = &bench.explain(&run.rows[0])["provenance"]["workers"];
        for role in ["dataset", "implementation", "evaluator"] {
            assert_has(&workers[role], json!({"sdk": null}));
        }
    });
}

#[test]
fn the_evaluator_finds_a_wrong_answer() {
    both_ways(|bench| {
        let run = run(bench, &format!("{CHAIN}[implementations.wrong]\nparameters.answer = 5"), 0);
        assert_has(
            &run.of("wrong")[0],
            json!({"verdict": "not_reached", "metrics": {"absolute_error": 3}}),
        );
    });
}

#[test]
fn a_nested_payload_reaches_the_evaluator() {
    both_ways(|bench| {
        let manifest =
            CHAIN.replace("./problem-evaluator", "./worker.py").replace("metrics_schema", "#");
        run(bench, &format!("{manifest}env.METEWAND_TEST_RESULT_PAYLOAD = '1'"), 0);
        let result = &bench.asked("evaluate")[0]["seen"]["result_dir"];
        assert_mentions(text(&result["result.json"]), &[r#""answer":8"#]);
        assert_mentions(text(&result["nested/payload.bin"]), &["0123456789"]);
    });
}

#[test]
fn both_streams_are_logs() {
    both_ways(|bench| {
        let manifest = CHAIN.replace("evaluator\"]", "evaluator\"], env.METEWAND_TEST_LOGS = '1'");
        let run = run(bench, &format!("{manifest}env.METEWAND_TEST_LOGS = '1'"), 0);
        let explanation = bench.explain(&run.rows[0]);
        let logs = explanation["logs"].as_array().unwrap();
        for (role, method) in [("implementation", "execute"), ("problem_evaluator", "evaluate")] {
            for stream in ["stdout", "stderr"] {
                let line = format!("{role} {stream}: {method}\n");
                let log = logs.iter().find(|log| text(&log["head"]).contains(&line)).expect(&line);
                assert_has(log, json!({"stream": stream, "dropped_bytes": 0}));
            }
        }
        assert!(!run.output.stdout.contains("stdout:") && !run.output.stderr.contains("stderr:"));
    });
}

#[test]
fn each_bad_mode_gives_its_own_typed_error() {
    let modes = [
        "duplicate_keys",
        "invalid_utf8",
        "byte_order_mark",
        "oversized_line",
        "malformed_json",
        "early_eof",
        "extra_response",
        "mismatched_request_id",
    ];
    let tables = modes.map(|mode| {
        format!("[implementations.{mode}]\ncommand = ['./protocol-failure', '{mode}']\n")
    });
    both_ways(|bench| {
        let run = run(bench, &format!("{CHAIN}{}", tables.concat()), 1);
        assert_eq!(run.of("raw")[0]["status"], "ok");
        for mode in modes {
            let row = &run.of(mode)[0];
            assert_has(row, json!({"status": "failed", "failure": "protocol_error"}));
            assert_has(&bench.explain(row), json!({"phase": "hello", "code": mode}));
        }
    });
}

/// That mode serves only `hello` and `shutdown`, which is all that an evaluator is sent when no
/// result reaches it.
#[test]
fn responses_in_fragments_are_read_whole() {
    both_ways(|bench| {
        let manifest = r#"
            problems.sum.evaluator.command = ["./protocol-failure", "fragmented_reads"]
            implementations.fragments.command = ["./protocol-failure", "fragmented_reads"]
        "#;
        let run = run(bench, manifest, 1);
        assert_has(
            &bench.explain(&run.rows[0]),
            json!({"phase": "prepare", "code": "unsupported_operation"}),
        );
        assert!(!run.output.stderr.contains("warning"), "{}", run.output.stderr);
    });
}
