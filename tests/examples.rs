//! The benchmarks that come with the project.

use std::fs;

use crate::builder::{assert_mentions, both_ways, column};

#[test]
fn sum_compares_implementations_of_different_accuracy() {
    both_ways(|bench| {
        bench.copy_folder("benchmarks/sum");
        bench.write_verbatim(&fs::read_to_string(bench.dir.join("metewand.toml")).unwrap());
        let run = bench.finish(bench.start(&["host", "run"]), 0);
        assert_eq!(column(&run.rows, "/status"), ["ok"; 50]);
        assert_mentions(
            &run.output.stdout,
            &["loop", "builtin", "pairwise", "fsum", "relative_error"],
        );

        let error = |name| run.of(name)[0]["metrics"]["relative_error"].as_f64().unwrap();
        assert!(error("fsum") <= f64::EPSILON / 2.0, "fsum rounds correctly");
        assert!(error("loop") > 10.0 * error("fsum"));
    });
}
