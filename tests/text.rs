//! Names, parameters and logs may hold anything.

use std::fs;

use serde_json::json;

use crate::builder::{
    Bench, Plugins, assert_has, assert_mentions, both_ways, column, files_below, number, text,
};

#[test]
fn parameters_and_arguments_arrive_and_are_exported_unchanged() {
    let values = json!([
        "a/b,c",
        "$HOME; echo x",
        "{seed}",
        "",
        "é\n\"\\",
        "😀",
        0.1,
        9_007_199_254_740_991_u64
    ]);
    both_ways(|bench| {
        let manifest = format!(
            "run.reuse_workers = false
            [implementations.solver]
            command = ['./worker.py', 'note=$HOME; echo * {{seed}}']
            grid.value = {values}"
        );
        let run = bench.run(&manifest, 0);
        assert_eq!(
            json!(column(&bench.asked("prepare"), "/request/implementation_parameters/value")),
            values
        );
        assert_eq!(json!(column(&run.rows, "/implementation_parameters/value")), values);
        assert_eq!(
            bench.asked_of("implementation")[0]["seen"]["arguments"],
            json!(["note=$HOME; echo * {seed}"])
        );
    });
}

#[test]
fn a_name_is_any_text() {
    let long = "n".repeat(300);
    let names =
        ["with spaces", "Ångström", "a/b.c", "</script><b>", "=1+1", "a_b & 5%", "\x1b[2J", &long];
    let tables = |kind| names.map(|name| format!("{kind}.{} = {{}}\n", json!(name))).concat();
    for (kind, field) in
        [("datasets", "dataset"), ("problems", "problem"), ("implementations", "implementation")]
    {
        both_ways(|bench| {
            let run = bench.run(&tables(kind), 0);
            for name in names {
                assert_eq!(column(&run.with(field, name), "/status"), ["ok"]);
            }
            assert!(!(run.output.stdout + &run.output.stderr).contains('\x1b'));
        });
    }
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    both_ways(|bench| {
        let clean = bench.run("implementations.solver.parameters.answer = 8", 0).rows.remove(0);
        let manifest = fs::read_to_string(bench.dir.join("metewand.toml")).unwrap();
        bench.file("metewand.toml", format!("\u{feff}{}", manifest.replace('\n', "\r\n")));
        let row = &bench.finish(bench.start(&["host", "run"]), 0).rows[0];
        for field in ["status", "metrics", "seed", "dataset_digest", "problem_contract_id"] {
            assert_eq!(row[field], clean[field], "{field}");
        }
    });
}

#[test]
fn garbled_logs_harm_neither_the_attempt_nor_the_terminal() {
    both_ways(|bench| {
        let run = bench.run("implementations.solver.grid.execute = ['garble', 'garble exit']", 1);
        assert_eq!(column(&run.rows, "/status"), ["ok", "failed"]);
        let mut shown =
            run.output.stdout + &run.output.stderr + &bench.start(&["status"]).wait(0).stdout;
        for row in &run.rows {
            let words = bench.explain_in_words(row);
            assert_mentions(&words, &["before", "after"]);
            shown += &words;
        }
        assert!(!shown.contains(['\x1b', '\x07']), "{shown:?}");
    });
}

#[test]
fn a_flood_of_logs_keeps_its_head_and_tail() {
    both_ways(|bench| {
        let manifest =
            "run.reuse_workers = false\nimplementations.solver.parameters.execute = 'flood'";
        let row = &bench.run(manifest, 0).rows[0];
        let log = &bench.explain(row)["logs"][0];
        assert_has(log, json!({"role": "implementation", "stream": "stdout"}));
        let (head, tail) = (text(&log["head"]), text(&log["tail"]));
        assert!(head.starts_with("first words") && tail.ends_with("last words\n"));
        let written = 300_000_000 + "first words".len() + "last words\n".len();
        assert_eq!(number(&log["dropped_bytes"]), (written - head.len() - tail.len()) as u64);

        let files = files_below(&bench.dir.join(".metewand"));
        let stored: u64 = files.iter().map(|file| file.metadata().unwrap().len()).sum();
        assert!(stored < 2_000_000, "{stored} bytes");
    });
}

#[test]
fn a_name_reorders_no_output_and_mentions_nobody() {
    let bench = Bench::new(Plugins::BuiltIn);
    let name = "a\u{202e}b @name #12";
    let manifest = format!(
        "name = '{name}'\ndatasets.'{name}'.parameters.'{name}' = '{name}'
        implementations = {{ '{name}' = {{}}, bad.parameters = {{ execute = 'fail', x = '{name}' }} }}"
    );
    let run = bench.run(&manifest, 1);
    assert_eq!(run.of(name)[0]["dataset"], name);
    let mut shown = run.output.stdout + &run.output.stderr;
    let (failed, option) = (text(&run.rows[0]["attempt_id"]), format!("--{name}"));
    for (arguments, status) in [
        (&["status"][..], 0),
        (&["plan"], 0),
        (&["plan", "--output", "json"], 0),
        (&["explain", failed], 0),
        (&["export"], 0),
        (&["export", "--format", "latex"], 0),
        (&["compare", "--baseline", name], 1),
        (&["compare", "--baseline", "nobody"], 2),
        (&["run", name], 2),
        (&["run", &option], 2),
        (&["report"], 0),
    ] {
        let output = bench.start(arguments).wait(status);
        shown += &(output.stdout + &output.stderr);
    }
    let page = fs::read_to_string(bench.dir.join("report.html")).unwrap();
    assert_mentions(&page, &[r"a\\u{202e}b @name #12"]);
    assert_mentions(&shown, &[r"a\u{202e}b @name #12"]);
    assert!(!shown.contains('\u{202e}') && !page.contains('\u{202e}'), "{shown}");

    let markdown = bench.start(&["export", "--format", "markdown"]).wait(0).stdout;
    assert_mentions(&markdown, &[r"| a\\u{202e}b `@name` `#12` |"]);
    assert_eq!(markdown.matches("@name").count(), markdown.matches("`@name`").count());
}
