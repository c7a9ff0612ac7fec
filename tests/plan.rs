//! Which attempts are made, in what order, and with which seeds.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::builder::{both_ways, column, number, text};

fn distinct(values: &[Value]) -> BTreeSet<String> {
    values.iter().map(Value::to_string).collect()
}

#[test]
fn parameters_grid_and_cases_combine() {
    both_ways(|bench| {
        let manifest = r#"
            [implementations.solver]
            parameters.shape = [3, 4]
            grid = { a = [1, 2], b = [0.5, "x"] }
            cases = [{ n = 1, p = 2 }, { n = 3, p = 4 }]
        "#;
        let run = bench.run(manifest, 0);
        let mut expected = Vec::new();
        for (a, b) in [(1, json!(0.5)), (1, json!("x")), (2, json!(0.5)), (2, json!("x"))] {
            expected.extend(
                [(1, 2), (3, 4)]
                    .map(|(n, p)| json!({"a": a, "b": b, "n": n, "p": p, "shape": [3, 4]})),
            );
        }
        let mut sent = column(&bench.asked("prepare"), "/request/implementation_parameters");
        // Further calls repeat the request before them.
        sent.dedup();
        for actual in [sent, column(&run.rows, "/implementation_parameters")] {
            assert_eq!(actual.len(), 8);
            assert!(expected.iter().all(|parameters| actual.contains(parameters)), "{actual:#?}");
        }
    });
}

#[test]
fn the_grids_of_all_three_roles_multiply() {
    both_ways(|bench| {
        let manifest = "
            run.reuse_workers = false
            datasets.d.grid.n = [1, 2]
            problems.p.grid.k = [1, 2]
            implementations.i.grid.b = [1, 2]
        ";
        bench.run(manifest, 0);
        assert_eq!(column(&bench.asked("materialize"), "/request/dataset_parameters/n"), [1, 2]);
        let prepared = column(&bench.asked("prepare"), "/request/problem_parameters");
        assert_eq!((prepared.len(), distinct(&prepared).len()), (8, 2));
        assert_eq!(column(&bench.asked("evaluate"), "/request/problem_parameters"), prepared);
    });
}

#[test]
fn problems_and_implementations_choose_their_partners() {
    both_ways(|bench| {
        let manifest = r#"
            datasets = { d = {}, e = {} }
            problems = { p = {}, q.datasets = ["e"] }
            implementations = { i = {}, j.problems = ["q"] }
        "#;
        let name = |row: &Value| {
            ["dataset", "problem", "implementation"].map(|field| text(&row[field])).concat()
        };
        let mut names: Vec<_> = bench.run(manifest, 0).rows.iter().map(name).collect();
        names.sort();
        assert_eq!(names, ["dpi", "epi", "eqi", "eqj"]);
    });
}

#[test]
fn five_repetitions_are_the_least_by_default_and_an_implementation_may_differ() {
    both_ways(|bench| {
        bench.write_verbatim(
            r#"name = "test"
            run.time_budget = "1ns"
            datasets.numbers.command = ["python3", "worker.py"]
            problems.sum.evaluator.command = ["python3", "worker.py"]
            implementations.usual.command = ["python3", "worker.py"]
            implementations.slow = { command = ["python3", "worker.py"], run.repetitions = 2 }"#,
        );
        let run = bench.finish(bench.start(&["host", "run"]), 0);
        assert_eq!(column(&run.of("usual"), "/repetition"), [0, 1, 2, 3, 4]);
        assert_eq!(column(&run.of("slow"), "/repetition"), [0, 1]);
        assert_eq!(distinct(&column(&run.rows, "/attempt_id")).len(), 7);
    });
}

#[test]
fn each_round_has_one_attempt_of_every_implementation() {
    both_ways(|bench| {
        bench.run(
            "run.repetitions = 4\nimplementations = { a.parameters.tag = 0, b.grid.tag = [1, 2] }",
            0,
        );
        let mut calls = bench.asked("execute");
        // An attempt's further calls follow its first, in the same process.
        calls.dedup_by_key(|call| (call["pid"].clone(), call["script"].clone()));
        let order = column(&calls, "/script/tag");
        assert_eq!(order.len(), 12);
        assert!(order.chunks(3).all(|round| distinct(round).len() == 3), "{order:?}");
    });
}

#[test]
fn implementations_meet_the_same_seeds_and_datasets() {
    both_ways(|bench| {
        let run = bench.run("run.seeds = 3\nimplementations = { a = {}, b = {} }", 0);
        assert_eq!(column(&run.of("a"), "/seed_index"), [0, 1, 2]);
        for field in ["/seed", "/dataset_digest"] {
            assert_eq!(column(&run.of("a"), field), column(&run.of("b"), field));
            assert_eq!(distinct(&column(&run.rows, field)).len(), 3);
        }
        let sent = column(&bench.asked("prepare"), "/request/implementation_seed");
        assert_eq!(distinct(&sent), distinct(&column(&run.rows, "/seed")));

        // NumPy's legacy generator and R's `set.seed` take no more.
        let dataset_seeds = column(&bench.asked("materialize"), "/request/dataset_seed");
        assert_eq!(dataset_seeds.len(), 3);
        assert!(sent.iter().chain(&dataset_seeds).all(|seed| number(seed) < 1 << 31));
    });
}

#[test]
fn seeds_follow_the_root_seed_and_nothing_else() {
    both_ways(|bench| {
        let seeds = |manifest| {
            let row = &bench.run(manifest, 0).with("dataset", "numbers")[0];
            (row["seed"].clone(), row["dataset_digest"].clone())
        };
        let plain = seeds("");
        assert_eq!(
            seeds(
                "run.seeds = 2\ndatasets = { added = {}, numbers = {} }\nimplementations.other = {}"
            ),
            plain
        );
        let rerooted = seeds("run.seed = 1");
        assert!(rerooted.0 != plain.0 && rerooted.1 != plain.1);
    });
}
