//! A wrong manifest is refused at its line and column, before anything runs.

use crate::builder::{assert_mentions, both_ways};

const SOUND: &str = r#"name = "test"
[datasets.numbers]
command = ["./worker.py"]
[problems.sum]
evaluator.command = ["./worker.py"]
[implementations.solver]
command = ["./worker.py"]
"#;

/// Adds `lines` after the header `table`, a new one or one of `SOUND`. The error must point
/// between « and », and mention `hint` elsewhere than in the lines that it quotes.
fn assert_refused(table: &str, lines: &str, hint: &str) {
    let header = format!("[{table}]\n");
    let base = if SOUND.contains(&header) { SOUND.to_owned() } else { format!("{SOUND}{header}") };
    let marked = base.replace(&header, &format!("{header}{lines}\n"));
    let manifest = marked.replace(['«', '»'], "");
    let span = position(&marked, '«')..=position(&marked.replace('«', ""), '»');

    both_ways(|bench| {
        bench.file("broken.json", "{");
        bench.write_verbatim(&manifest);
        let stderr = bench.start(&["host", "run"]).wait(2).stderr;
        let (_, place) = stderr.split_once("metewand.toml:").expect(&stderr);
        let mut numbers =
            place.split(|c: char| !c.is_ascii_digit()).map(|n| n.parse().expect(&stderr));
        let reported = (numbers.next().unwrap(), numbers.next().unwrap());
        assert!(span.contains(&reported), "expected a place in {span:?}:\n{stderr}");

        let unquoted = manifest.lines().fold(stderr, |text, line| text.replace(line, ""));
        assert_mentions(&unquoted, &[hint]);
        assert!(bench.journal().is_empty(), "a worker was started");
    });
}

fn position(text: &str, mark: char) -> (usize, usize) {
    let mut lines = text.lines().enumerate();
    lines
        .find_map(|(row, line)| Some((row + 1, line.chars().position(|c| c == mark)? + 1)))
        .unwrap()
}

macro_rules! refused {
    ($($name:ident: $table:literal, $lines:literal, $hint:literal;)*) => {
        $(#[test]
        fn $name() {
            assert_refused($table, $lines, $hint);
        })*
    };
}

refused! {
    broken_syntax: "run", "«repetitions = = 3»", "error";
    a_repeated_key: "run", "seed = 1\n«seed» = 2", "duplicate";
    an_unknown_key: "run", "  «»repetitons = 10", "`repetitions`";
    an_unknown_key_of_a_worker: "implementations.solver", "«»paramters = {}", "`parameters`";
    an_unknown_key_in_an_inline_table: "problems.other", "evaluator = { command = ['x'], «»timeuot = '1s' }", "`timeout`";
    a_wrong_type: "run", "repetitions = «'ten'»", "error";
    no_repetitions: "run", "repetitions = «0»", "error";
    a_negative_count: "run", "warmup = «-1»", "error";
    no_threads: "run", "threads = «0»", "error";
    an_unknown_timing: "run", "timing = «'execute'»", "execute_only";
    a_bad_duration: "run", "timeout = «'soon'»", "error";
    a_bad_time_budget: "run", "time_budget = «'soon'»", "error";
    warmup_with_cold_timing: "run", "«warmup = 1\ntiming = 'cold_end_to_end'»", "cold_end_to_end";
    a_seed_for_one_implementation: "implementations.solver", "run = { «seed = 1» }", "seed";
    an_empty_command: "implementations.other", "«command = []»", "error";

    an_infinite_parameter: "implementations.solver", "parameters = { step = «inf» }", "error";
    a_huge_parameter: "datasets.numbers", "grid.n = [1, «9007199254740992»]", "error";
    a_parameter_given_twice: "implementations.solver", "«parameters.block = 1\ngrid.block = [2]»", "block";
    a_repeated_grid_value: "implementations.solver", "grid.«block = [1, 2, 1]»", "error";
    an_empty_grid_list: "implementations.solver", "grid.«block = []»", "error";

    a_missing_source: "implementations.solver", "sources = [«'absent.py'»]", "absent.py";
    a_glob_that_matches_nothing: "datasets.fixed", "files = [«'data/*.csv'»]", "data/*.csv";
    a_missing_schema: "problems.sum", "result_schema = «'absent.json'»", "absent.json";
    a_schema_that_is_not_json: "problems.sum", "metrics_schema = «'broken.json'»", "error";
    an_invalid_schema: "problems.sum", "result_schema = «{ type = 'numeral' }»", "numeral";
    a_schema_of_an_unknown_dialect: "datasets.numbers", "schema = «{ '$schema' = 'urn:unknown' }»", "error";

    an_unknown_dataset: "problems.sum", "datasets = [«'numbres'»]", "numbers";
    an_unknown_problem: "implementations.solver", "problems = [«'summ'»]", "`sum`";
    a_target_without_a_metric: "problems.sum", "«target = 0»", "metric";
    an_unknown_direction: "problems.sum", "metric = 'error'\ndirection = «'up'»", "maximize";

    an_unknown_plugin: "plugins.implementation", "launcher = «'locall'»", "`local`";
    a_plugin_of_another_kind: "implementations.solver", "launcher = «'pipe'»", "pipe";
    a_bad_plugin_option: "implementations.solver", "«transport = { name = 'pipe', options.colour = 1 }»", "colour";
}

#[test]
fn a_missing_part_is_named() {
    for part in ["dataset", "problem", "implementation"] {
        let kept: Vec<_> = SOUND.split("\n[").filter(|table| !table.starts_with(part)).collect();
        both_ways(|bench| {
            bench.write_verbatim(&kept.join("\n["));
            assert_mentions(
                &bench.start(&["host", "run"]).wait(2).stderr,
                &["metewand.toml:", part],
            );
        });
    }
}
