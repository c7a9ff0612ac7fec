//! Whatever the manifest says has an effect, or is refused before anything is measured.

use serde_json::json;

use crate::builder::{Bench, Plugins, assert_has, assert_mentions, column, text};

const SOURCE: &str = "
def make(n_samples=3): return {'xs': list(range(n_samples)), 'labels': 'secret'}
def solve(xs, step=0.1): out = {'total': sum(xs)}; return out
def optional(labels=None): return {'total': 1}
def weighted(xs, weight): return {'total': weight * sum(xs)}
def anything(xs, **more): return dict(total=len(more))
def computed(xs): return {key: 1 for key in ['total']}
def index(xs, leaves=1): return {'tree': xs}
def peek(labels): return {'tree': labels}
def query(tree): return {'total': tree}
def judge(total=None, stdout=None): return {'got': total if stdout is None else stdout.read_text()}
def misspelt(totl): return {'got': totl}
";

fn bench_with(manifest: &str) -> Bench {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("bench.py", SOURCE);
    bench.file("input.txt", "b>\na\n");
    let defaults = [
        ("datasets.d.function", "make"),
        ("problems.p.evaluator.function", "judge"),
        ("implementations.s.function", "solve"),
    ];
    let has = |key: &str| {
        manifest.contains(key)
            || manifest.contains(&key.replace("function", "program"))
            || manifest.contains(&key.replace("function", "files"))
    };
    let missing = defaults.iter().filter(|(key, _)| !has(key));
    let lines: String = missing.map(|(key, name)| format!("{key} = 'bench.py:{name}'\n")).collect();
    bench.write(&format!("{lines}{manifest}"));
    bench
}

#[track_caller]
fn assert_refused(commands: &[&str], manifest: &str, parts: &[&str]) {
    let bench = bench_with(manifest);
    for command in commands {
        assert_mentions(&bench.start(&[command]).wait(2).stderr, parts);
    }
}

#[test]
fn a_parameter_that_nothing_takes_is_refused() {
    for (manifest, parts) in [
        ("datasets.d.grid.n = [10, 20]", ["`n` would have no effect", "n_samples"]),
        ("implementations.s.grid.lr = [1, 2]", ["`lr` would have no effect", "`bench.py:solve`"]),
        ("implementations.s.cases = [{ step = 1 }, { stop = 2 }]", ["`stop`", "mean `step`"]),
        ("implementations.s.curve.iterations = [1, 2]", ["`iterations`", "no effect"]),
        ("problems.p.parameters.weight = 2", ["`weight`", "no evaluator or implementation"]),
        ("problems.p.semantics.strict = true", ["cannot take `semantics`", "name that argument"]),
        (
            "implementations.s.function = 'bench.py:anything'\nproblems.p.parameters.weight = 2",
            ["`weight`", "no effect"],
        ),
        (
            "implementations.s.program = ['true']\nimplementations.s.grid.level = [1, 9]",
            ["`level` would have no effect", "{level}"],
        ),
        ("datasets.d.files = ['input.txt']\ndatasets.d.grid.n = [1, 2]", ["`n`", "fixed files"]),
        (
            "datasets.d.files = ['input.txt']\ndatasets.d.timeout = '1s'",
            ["`timeout`", "fixed files"],
        ),
    ] {
        assert_refused(&["check", "run"], manifest, &parts);
    }
}

#[test]
#[ignore = "needs R"]
fn r_functions_are_checked_alike() {
    let bench = bench_with(
        "problems.p.evaluator.function = 'bench.py:misspelt'
        implementations.s.function = 'bench.R:solve'
        implementations.s.grid.lr = [1, 2]",
    );
    bench.file("bench.R", "solve <- function(xs, step = 1) {\n  list(total = sum(xs))\n}");
    let said = bench.start(&["check"]).wait(2).stderr;
    assert_mentions(&said, &["`lr` would have no effect", "`totl`, which is not on offer"]);
}

#[test]
fn one_taker_is_enough_and_a_refusal_keeps_the_earlier_results() {
    let bench = bench_with(
        "problems.p.parameters.weight = 2
        implementations.weighted.function = 'bench.py:weighted'
        implementations.more = { function = 'bench.py:anything', parameters.free = 1 }
        implementations.tree = { function = 'bench.py:query', setup = 'bench.py:index', parameters.leaves = 2 }",
    );
    bench.start(&["check"]).wait(0);
    bench.start(&["run", "-i", "s", "--set", "problems.p.grid.wieght=[1, 2]"]).wait(2);
    bench.start(&["run", "-i", "s"]).wait(0);
    let rows = bench.finish(bench.start(&["run"]), 0).rows;
    assert_eq!(column(&rows, "/metrics/got"), [json!(1), json!(3), json!([0, 1, 2]), json!(6)]);
    bench.start(&["run", "--set", "datasets.d.parameters.n=5"]).wait(2);
    assert_eq!(bench.export(&[]), rows);
}

#[test]
fn shell_syntax_and_misspelt_placeholders_are_refused() {
    for (arguments, parts) in [
        ("'sort', '<', '{dataset}'", ["`<` is shell syntax", "stdin = "]),
        ("'sort', '<{dataset}'", ["`<{dataset}` is shell syntax", "stdin = "]),
        ("'cat', '{dataset}', '|', 'sort'", ["`|` is shell syntax", "\"sh\", \"-c\""]),
        ("'cat', '{dataset}', '>', 'out'", ["`>` is shell syntax", "`stdout`"]),
        ("'cat', '{dataset}', '2>&1'", ["`2>&1` is shell syntax", "{2>&1}"]),
        ("'sort', '<input.txt'", ["`<input.txt` is shell syntax", "stdin = "]),
        ("'cat', '{dataset}', '|sort'", ["`|sort` is shell syntax", "no shell"]),
        ("'cat', '{dataset} | sort'", ["is shell syntax", "no shell"]),
        ("'true', '&&', 'false'", ["`&&` is shell syntax", "no shell"]),
        ("'cat', '{datset}'", ["`{datset}` is no placeholder", "mean `{dataset}`"]),
        ("'touch', '{results}/x'", ["`{results}` is no placeholder", "mean `{result}`"]),
        ("'ls', '{ dataset-dir }'", ["is no placeholder", "mean `{dataset_dir}`"]),
    ] {
        let manifest = format!("implementations.s.program = [{arguments}]");
        assert_refused(&["check", "run"], &manifest, &parts);
    }
    for (manifest, said) in [
        ("implementations.s.build = ['make', '&&', 'make', 'install']", "`&&` is shell syntax"),
        ("implementations.s.env.N = '{threads}'", "`{threads}` would not be filled in"),
        ("implementations.c.command = ['./worker.py', '--in={dataset}']", "not be filled in"),
        ("implementations.s.stdin = 'input.txt'", "`stdin` needs `program`"),
        ("implementations.c = { program = ['echo', '{k}'], cases = [{ k = 1 }, {}] }", "`cases`"),
        ("implementations.c = { program = ['echo', '{seed}'], grid.seed = [1] }", "more than one"),
    ] {
        assert_refused(&["check", "run"], manifest, &[said]);
    }
}

#[test]
fn standard_input_is_a_file_and_other_braces_and_operators_stay() {
    let bench = bench_with(
        r#"datasets.d.files = ['input.txt']
        implementations.s.program = ['sort']
        implementations.s.stdin = '{dataset}'
        implementations.s.run.repetitions = 2
        implementations.source = { program = ['wc', '-l'], stdin = 'input.txt' }
        implementations.folder = { program = ['cat'], stdin = '{dataset_dir}' }
        implementations.literal.program = ['grep', '{>}', '{dataset}']
        implementations.text.program = ['echo', '${SEED}', '{print}', 'a<b', '</a>', '>chr1']
        implementations.code.program = ['echo', '{results }', 'speed = 1; f"{speed}"']
        implementations.find.program = ['find', '{dataset}', '-exec', 'cat', '{}', ';']"#,
    );
    let run = bench.finish(bench.start(&["run"]), 1);
    let got = |name| column(&run.of(name), "/metrics/got");
    assert_eq!(got("s"), ["a\nb>\n"; 2]);
    assert_eq!([got("source"), got("literal"), got("find")], [["2\n"], ["b>\n"], ["b>\na\n"]]);
    assert_eq!(got("text"), ["${SEED} {print} a<b </a> >chr1\n"]);
    assert_eq!(got("code"), ["{results } speed = 1; f\"{speed}\"\n"]);
    assert_mentions(text(&run.of("folder")[0]["reason"]), &["`stdin`", "a folder"]);
}

#[test]
fn check_finds_the_names_that_no_attempt_could_bind() {
    let misspelt = "problems.p.evaluator.function = 'bench.py:misspelt'\n";
    for (manifest, parts) in [
        (misspelt, ["the evaluator asks for `totl`", "[implementations.s]: `total`"]),
        (&format!("{misspelt}implementations.s.program = ['true']"), ["`totl`", "`stdout`"]),
        ("problems.p.metric = 'gott'", ["gives no metric `gott`", "mean `got`"]),
        ("implementations.s.parameters.xs = 1", ["`xs`, which is among", "rename one"]),
        (
            "problems.p.hidden = ['labels']
            implementations.t = { function = 'bench.py:query', setup = 'bench.py:peek' }",
            ["the `setup` function asks for `labels`", "the problem hides"],
        ),
        (
            "implementations.t = { function = 'bench.py:weighted', setup = 'bench.py:index' }",
            ["`weight`, which is not on offer", "`setup`: `tree`"],
        ),
        (
            "problems.p.hidden = ['labels']\nimplementations.s.function = 'bench.py:optional'",
            ["asks for `labels`", "the problem hides"],
        ),
        ("implementations.c.curve.n = [1, 2]", ["cannot take `curve`", "fresh_sequence"]),
    ] {
        assert_refused(&["check"], manifest, &parts);
    }
    // Keys that are computed could be any.
    let computed = format!("{misspelt}implementations.s.function = 'bench.py:computed'");
    bench_with(&computed).start(&["check"]).wait(0);
}

#[test]
fn a_shared_set_up_never_serves_a_problem_that_hides_what_it_read() {
    let bench = bench_with(
        "problems.z_blind = { evaluator.function = 'bench.py:judge', hidden = ['labels'] }
        implementations.s.function = 'bench.py:query'
        implementations.s.setup = 'bench.py:peek'
        implementations.s.reuse_setup = true",
    );
    let run = bench.finish(bench.start(&["run"]), 1);
    assert_has(&run.with("problem", "p")[0], json!({"metrics": {"got": "secret"}}));
    assert_mentions(text(&run.with("problem", "z_blind")[0]["reason"]), &["the problem hides"]);
}

#[test]
fn a_file_written_beside_the_input_is_named_with_the_way_round() {
    let bench = bench_with(
        r#"datasets.d.files = ['input.txt']
        implementations.s.program = ['sh', '-c', 'wc -l < "$0" > "$0.idx"', '{dataset}']
        [implementations.copy]
        setup = ['cp', '{dataset}', '{setup}/input']
        program = ['sh', '-c', 'wc -l < "$0" > "$0.idx"; cat "$0.idx"', '{setup}/input']"#,
    );
    let run = bench.finish(bench.start(&["run"]), 1);
    assert_mentions(text(&run.of("s")[0]["reason"]), &["added `input.txt.idx`", "`setup`"]);
    assert_eq!(run.of("copy")[0]["metrics"]["got"], "2\n");
}

#[test]
fn an_evaluator_never_keeps_a_default_beside_a_parameter_of_nearly_its_name() {
    let bench = bench_with(
        "problems.p.evaluator.function = 'judge.py:judge'
        problems.p.parameters.weight = 2
        implementations.s.function = 'bench.py:weighted'",
    );
    bench.file("judge.py", "def judge(total, weights=1): return {'got': total / weights}");
    let run = bench.finish(bench.start(&["run"]), 1);
    assert_mentions(text(&run.rows[0]["reason"]), &["`weight`; did you mean `weights`"]);
}
