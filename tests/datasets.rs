//! A dataset is made once, and is the same for every attempt.

use std::fs;

use serde_json::{Value, json};

use crate::builder::{assert_has, both_ways, column, sha256, text};

#[test]
fn one_materialization_serves_every_attempt() {
    both_ways(|bench| {
        let manifest = r#"
            run.repetitions = 2
            datasets.numbers.parameters.values = [1, 2]
            problems = { p = {}, q = {} }
            implementations = { a = {}, b = {} }
        "#;
        let run = bench.run(manifest, 0);
        assert_eq!(bench.conversation("dataset_materializer"), "hello materialize shutdown");
        let materialize = &bench.asked("materialize")[0];
        assert_eq!(materialize["request"]["dataset_parameters"], json!({"values": [1, 2]}));
        assert_eq!(materialize["seen"]["output_dir"], json!({}));

        let data = format!("seed {}", materialize["request"]["dataset_seed"]);
        let calls = bench.asked("execute").len();
        for (method, count) in [("prepare", calls), ("evaluate", 8)] {
            assert_eq!(
                column(&bench.asked(method), "/seen/dataset_dir/data.txt"),
                vec![data.as_str(); count]
            );
        }
        assert_eq!(column(&run.rows, "/dataset_digest"), [text(&run.rows[0]["dataset_digest"]); 8]);
    });
}

#[test]
fn fixed_files_keep_their_paths_and_get_a_manifest() {
    both_ways(|bench| {
        bench.file("data/a.txt", "one");
        bench.file("data/deep/b.txt", "two");
        bench.file("data/notes.md", "unlisted");
        bench.run("datasets.fixed.files = ['data/**/*.txt']", 0);

        let seen = &bench.asked("prepare")[0]["seen"]["dataset_dir"];
        assert_has(seen, json!({"data/a.txt": "one", "data/deep/b.txt": "two"}));
        assert_eq!(seen.as_object().unwrap().len(), 3);
        let manifest: Value = serde_json::from_str(text(&seen["dataset-manifest.json"])).unwrap();
        let digest = sha256(&bench.dir.join("data/a.txt"));
        assert_has(
            &manifest["files"][0],
            json!({"path": "data/a.txt", "sha256": digest, "size_bytes": 3}),
        );
    });
}

#[test]
fn the_digest_follows_the_content() {
    both_ways(|bench| {
        let [first, changed, restored] = ["one", "two", "one"].map(|content| {
            bench.file("data.txt", content);
            bench.run("datasets.fixed.files = ['data.txt']", 0).rows[0]["dataset_digest"].clone()
        });
        assert_ne!(first, changed);
        assert_eq!(first, restored);
    });
}

#[test]
fn files_are_a_materializers_source() {
    both_ways(|bench| {
        bench.file("raw/table.csv", "1,2");
        bench.run("datasets.cooked = { files = ['raw/*'], command = ['./worker.py'] }", 0);
        assert_eq!(
            bench.asked("materialize")[0]["seen"]["source_dir"],
            json!({"raw/table.csv": "1,2"})
        );
        assert_eq!(bench.asked("prepare")[0]["seen"]["dataset_dir"].get("raw/table.csv"), None);
    });
}

#[test]
fn altering_the_dataset_fails_that_attempt_and_no_other() {
    both_ways(|bench| {
        bench.file("data.txt", "true");
        let manifest = r#"
            run.repetitions = 2
            datasets.fixed.files = ["data.txt"]
            implementations.honest = {}
            [implementations.careless]
            cases = [
                { execute = "overwrite" },
                { execute = "overwrite_mapped" },
                { execute = "add_file" },
                { execute = "delete_file" },
                { execute = "overwrite exit" },
            ]
        "#;
        let run = bench.run(manifest, 1);
        assert_eq!(column(&run.of("careless"), "/failure"), ["dataset_mutation"; 10]);
        assert_eq!(column(&run.of("honest"), "/status"), ["ok"; 2]);

        let seen = column(
            &[bench.asked("prepare"), bench.asked("evaluate")].concat(),
            "/seen/dataset_dir",
        );
        assert_eq!(seen[0]["data.txt"], "true");
        // Only the honest implementation's two results are evaluated.
        assert_eq!(seen, vec![seen[0].clone(); bench.asked("execute").len() + 2]);
        assert_eq!(fs::read(bench.dir.join("data.txt")).unwrap(), b"true");
    });
}

#[test]
fn an_evaluator_may_not_alter_the_dataset_either() {
    both_ways(|bench| {
        let run =
            bench.run("run.repetitions = 2\nproblems.sum.parameters.evaluate = ['overwrite']", 1);
        assert_eq!(column(&run.rows, "/failure"), [json!("dataset_mutation"), Value::Null]);
        let seen = column(&bench.asked("prepare"), "/seen/dataset_dir");
        assert_eq!(seen[0], seen[1]);
    });
}
