//! A parameter or a metric arrives as it was written, or is refused.

use serde_json::{Value, json};

use crate::builder::{Bench, Plugins, assert_has, assert_mentions, column, text};

const NUMBERS: &str =
    "[1, 1.0, 0.0, -0.0, 1e16, inf, -inf, nan, 4611686018427387905, 'inf', { null = true }]";

fn bench_with(source: &str) -> Bench {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("bench.py", source);
    bench
}

#[test]
fn functions_and_programs_get_numbers_as_they_were_written() {
    let bench = bench_with(
        "def solve(x): return {'got': repr(x)}
def judge(got=None, stdout=None): return {'got': got or stdout.read_text()}",
    );
    let run = bench.run(
        &format!(
            "problems.p.evaluator.function = 'bench.py:judge'
            implementations.function = {{ function = 'bench.py:solve', grid.x = {NUMBERS} }}
            implementations.program = {{ program = ['printf', '%s', '{{x}}'], grid.x = {NUMBERS} }}
            implementations.curve = {{ function = 'bench.py:solve', curve.x = [1.0, inf] }}"
        ),
        0,
    );
    let got = |name| column(&run.of(name), "/metrics/got");
    let same = ["1", "1.0", "0.0", "-0.0", "1e+16", "inf", "-inf", "nan", "4611686018427387905"];
    assert_eq!(got("function"), [&same[..], &["'inf'", "None"]].concat());
    assert_eq!(got("program"), [&same[..], &["inf", "null"]].concat());
    assert_eq!(got("curve"), ["1.0", "inf"]);
    let table = bench.start(&["export", "--format", "markdown"]).wait(0).stdout.replace('\\', "");
    assert_mentions(&table, &["function[x=1]", "function[x=1.0]", "[x=inf]", "[x=\"inf\"]"]);
}

#[test]
#[ignore = "needs R"]
fn r_functions_get_every_float_and_null() {
    let bench = bench_with("def judge(got): return {'got': got}");
    bench.file("bench.R", "solve <- function(x) list(got = paste(deparse(x), 1 / x[1]))");
    let manifest = |values: &str| {
        format!(
            "problems.p.evaluator.function = 'bench.py:judge'
            implementations.r = {{ function = 'bench.R:solve', grid.x = {values} }}"
        )
    };
    let run = bench.run(&manifest("[-0.0, 1e16, -inf, [inf, 2], { null = true }]"), 0);
    let expected = ["0 -Inf", "1e+16 1e-16", "-Inf 0", "c(Inf, 2) 0", "NULL "];
    assert_eq!(column(&run.rows, "/metrics/got"), expected);
    bench.write(&manifest("[4611686018427387905]"));
    assert_mentions(&bench.start(&["run"]).wait(2).stderr, &["R would round"]);
}

#[test]
fn a_command_is_refused_what_the_protocol_would_alter() {
    let bench = bench_with("");
    for (keys, said) in [
        ("implementations.s.parameters.x = inf", "inf cannot be passed to [implementations.s]"),
        ("problems.p.grid.x = [[1e16]]", "a `command` gets only numbers within"),
        ("problems.p.semantics.x = nan", "nan cannot be passed to [problems.p.evaluator]"),
        ("datasets.d.grid.x = [1, 1.0]", "cannot tell 1.0 from 1"),
        ("implementations.s.curve.x = [1, 1e300]", "cannot be passed"),
    ] {
        bench.write(keys);
        assert_mentions(&bench.start(&["run"]).wait(2).stderr, &[said]);
    }
}

#[test]
fn a_setting_may_be_a_whole_float_and_set_keeps_a_parameters_type() {
    let bench = bench_with(
        "def solve(x, y): return {'got': repr((x, y))}
def judge(got, semantics): return {'got': got + repr(semantics)}",
    );
    bench.write(
        "problems.p = { evaluator.function = 'bench.py:judge', semantics.tolerance = 1.0 }
        implementations.s = { function = 'bench.py:solve', parameters.x = 1 }
        run.repetitions = 2e0",
    );
    let set = ["implementations.s.parameters.x=1.0", "implementations.s.parameters.y={null=true}"];
    let run = bench.finish(bench.start(&["run", "--set", set[0], "--set", set[1]]), 0);
    assert_eq!(column(&run.rows, "/metrics/got"), ["(1.0, None){'tolerance': 1.0}"; 2]);
}

#[test]
fn a_long_integer_metric_is_kept_in_every_export_or_refused() {
    let bench = bench_with(
        "def solve(power): return {'count': str(2**power + 1)}
def judge(count): return {'count': int(count), 'whole': 1.0}",
    );
    let run = bench.run(
        "problems.p.evaluator.function = 'bench.py:judge'
        implementations.s = { function = 'bench.py:solve', grid.power = [62, 63, 64] }",
        1,
    );
    assert_eq!(run.rows[0]["metrics"], json!({"count": (1u64 << 62) + 1, "whole": 1.0}));
    assert_eq!(run.rows[1]["metrics"]["count"], (1u64 << 63) + 1);
    assert_has(&run.rows[2], json!({"failure": "evaluator_failed"}));
    assert_mentions(text(&run.rows[2]["reason"]), &["over 64 bits for `count`"]);
    let csv = bench.start(&["export", "--format", "csv"]).wait(0).stdout;
    assert_mentions(&csv, &[",4611686018427387905,1.0,", ",9223372036854775809,1.0,"]);
}

#[test]
#[ignore = "needs pyarrow"]
fn parquet_keeps_apart_what_a_float_column_would_merge() {
    let bench = bench_with(
        "def solve(twin, plain, long): return {}
def judge(): return {}",
    );
    bench.run(
        "problems.p.evaluator.function = 'bench.py:judge'
        [implementations.s]
        function = 'bench.py:solve'
        cases = [{ twin = 1, plain = 1, long = 0.5 }, { twin = 1.0, plain = inf, long = 9007199254740993 }]",
        0,
    );
    bench.start(&["export", "--format", "parquet", "--to", "rows.parquet"]).wait(0);
    let script = "import pyarrow.parquet as pq
table = pq.read_table('rows.parquet').to_pydict()
print([table['implementation_parameters.' + name] for name in ('twin', 'plain', 'long')])";
    let read = bench.command("python3").args(["-c", script]).output().unwrap();
    let expected = "[['1', '1.0'], [1.0, inf], ['0.5', '9007199254740993']]\n";
    assert_eq!(String::from_utf8_lossy(&read.stdout), expected);
}

/// Python's own TOML reader says what each value should be.
const ROUND_TRIP: &str = r#"
import json, tomllib
def written(value):
    if type(value) is list: return [written(item) for item in value]
    if type(value) is not dict: return value
    return None if value == {'null': True} else {key: written(item) for key, item in value.items()}
def spelt(value): return json.dumps(value, sort_keys=True)
def same(value, text):
    assert spelt(value) == spelt(written(tomllib.loads('v = ' + text)['v'])), (value, text)
def make(d, d_text):
    same(d, d_text)
    return {'field': d, 'field_text': d_text}
def derive(p, p_text):
    same(p, p_text)
    return {}
def solve(field, field_text, p, p_text, i, i_text):
    same(field, field_text), same(p, p_text), same(i, i_text)
    return {'answer': i, 'answer_text': i_text}
def judge(field, field_text, p, p_text, answer, answer_text):
    same(field, field_text), same(p, p_text), same(answer, answer_text)
    return {'answer': answer}
"#;

/// A value as TOML, as a row's parameters hold it, and as its metrics do.
fn generate(random: &mut impl FnMut() -> u64, depth: u32) -> (String, Value, Value) {
    let plain = |toml: String, value: Value| (toml, value.clone(), value);
    let float = |number: f64| plain(format!("{number:?}"), number.into());
    match random() % if depth < 2 { 10 } else { 8 } {
        0 => {
            let integer = random() as i64 >> (random() % 64);
            plain(integer.to_string(), integer.into())
        }
        1 => float((random() as i64 >> (random() % 64)) as f64),
        2 => float(Some(f64::from_bits(random())).filter(|it| it.is_finite()).unwrap_or(0.1)),
        3 => float([0.0, -0.0, 1.0, 5e-324, f64::MAX][random() as usize % 5]),
        4 => {
            let spellings = [("inf", "Infinity"), ("-inf", "-Infinity"), ("nan", "NaN")];
            let (toml, word) = spellings[random() as usize % 3];
            (toml.to_owned(), json!({"$type": "float", "value": word}), word.into())
        }
        5 => {
            let texts = ["", "1.0", "null", "{seed}", "a\"b\\c\n", "é\u{1f600}", "$type"];
            let text = json!(texts[random() as usize % texts.len()]);
            plain(text.to_string(), text)
        }
        6 => plain("true".to_owned(), true.into()),
        7 => plain("{ null = true }".to_owned(), Value::Null),
        kind => {
            let items: Vec<_> = (0..random() % 4).map(|_| generate(random, depth + 1)).collect();
            let keys = ["a/b~", "$type", "value"];
            let collect = |values: Vec<Value>| match kind {
                8 => Value::from(values),
                _ => keys.into_iter().zip(values).collect(),
            };
            let entries = items.iter().zip(keys).map(|((toml, ..), key)| match kind {
                8 => toml.clone(),
                _ => format!("'{key}' = {toml}"),
            });
            let entries = entries.collect::<Vec<_>>().join(", ");
            (
                if kind == 8 { format!("[{entries}]") } else { format!("{{{entries}}}") },
                collect(items.iter().map(|item| item.1.clone()).collect()),
                collect(items.into_iter().map(|item| item.2).collect()),
            )
        }
    }
}

#[test]
fn generated_values_go_around_the_whole_loop() {
    let mut state = 15u64;
    let mut random = move || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state ^ (state >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32)
    };
    let mut distinct = |count: usize| {
        let mut values: Vec<(String, Value, Value)> = Vec::new();
        while values.len() < count {
            let value = generate(&mut random, 0);
            if values.iter().all(|known| known.0 != value.0) {
                values.push(value);
            }
        }
        values
    };
    let as_one = |values: Vec<(String, Value, Value)>| {
        format!("[{}]", values.into_iter().map(|it| it.0).collect::<Vec<_>>().join(", "))
    };
    let case =
        |name: &str, toml: &str| format!("{{ {name} = {toml}, {name}_text = {} }}", json!(toml));
    let [dataset, problem] = ["d", "p"].map(|name| case(name, &as_one(distinct(100))));
    let values = distinct(200);
    let cases: Vec<_> = values.iter().map(|value| case("i", &value.0)).collect();
    let bench = bench_with(ROUND_TRIP);
    bench.write_verbatim(&format!(
        "name = 'loop'
        datasets.d = {{ function = 'bench.py:make', parameters = {dataset} }}
        implementations.s = {{ function = 'bench.py:solve', cases = [{}] }}
        run = {{ repetitions = 1, warmup = 1 }}
        [problems.p]
        evaluator.function = 'bench.py:judge'
        derive.function = 'bench.py:derive'
        parameters = {problem}",
        cases.join(", ")
    ));
    let rows = bench.finish(bench.start(&["run"]), 0).rows;
    assert_eq!(rows.len(), values.len());
    for (row, (toml, parameter, metric)) in rows.iter().zip(values) {
        // As text, since -0.0 equals 0.0.
        assert_eq!(
            row["implementation_parameters"]["i"].to_string(),
            parameter.to_string(),
            "{toml}"
        );
        assert_eq!(row["metrics"]["answer"].to_string(), metric.to_string(), "{toml}");
    }
}

#[test]
fn a_program_reads_a_datasets_tuples_as_lists_and_a_function_as_tuples() {
    let bench = bench_with(
        "def make(): return {'edges': [(0, 1), (1, 2)]}
def judge(edges, stdout): return {'got': [repr(edges), stdout.read_text()]}",
    );
    let run = bench.run(
        "datasets.d.function = 'bench.py:make'
        problems.p.evaluator.function = 'bench.py:judge'
        implementations.s.program = ['cat', '{dataset}']",
        0,
    );
    assert_eq!(run.rows[0]["metrics"]["got"], json!(["[(0, 1), (1, 2)]", "[[0,1],[1,2]]"]));
}
