//! A file of the benchmark that `sources` leaves out is never taken for absent.

use crate::builder::{Bench, Plugins, assert_mentions, column, text, write_script};
use crate::conditions::{SOLVER, bench_with, got, run_with};

fn reading(path: &str) -> String {
    format!(
        "HERE = Path(__file__).parent
def solve(name='3'):
    path = {path}
    return {{'got': path.read_text() if path.is_file() else 'fallback'}}"
    )
}

#[test]
fn a_function_that_reads_one_fails_until_it_is_listed() {
    for (path, file) in [
        ("HERE / 'config.txt'", "config.txt"),
        ("Path('my config.txt')", "my config.txt"),
        ("HERE / f'table_{name}.csv'", "table_3.csv"),
        ("HERE / 'tables' / name", "tables/3"),
        ("next(HERE.glob('*.ini'), HERE)", "local.ini"),
        ("Path(__file__).parent.parent / 'config.txt'", "../config.txt"),
    ] {
        let bench = bench_with(&reading(path), SOLVER);
        assert_eq!(got(&run_with(&bench, &[], 0)), ["fallback"]);
        bench.file(file, "real");
        let run = bench.finish(bench.start(&["run", "--fresh", "--set", "run.repetitions=2"]), 1);
        for reason in column(&run.rows, "/reason") {
            assert_mentions(text(&reason), &[file, "`sources`"]);
        }
        let listed = format!("implementations.a.sources=['{file}']");
        assert_eq!(got(&bench.finish(bench.start(&["run", "--set", &listed]), 0)), ["real"]);
    }
}

#[test]
fn so_do_a_program_a_module_as_it_loads_and_a_file_that_a_parameter_names() {
    let bench = bench_with(
        &reading("HERE / name"),
        "implementations.a = { function = 'solver.py:solve', parameters.name = 'weights' }
        implementations.b.function = 'early.py:solve'
        implementations.c.program = ['./solve.sh']",
    );
    bench.file("early.py", "text = open('config.txt').read()\ndef solve(): return {'got': text}");
    write_script(
        &bench.dir.join("solve.sh"),
        "[ -s config.txt ] && cat config.txt || echo fallback",
    );
    bench.file("weights", "real");
    bench.file("config.txt", "real");
    let reasons = column(&run_with(&bench, &[], 1).rows, "/reason");
    assert_eq!(reasons.len(), 3);
    reasons
        .iter()
        .for_each(|reason| assert_mentions(text(reason), &["not listed under `sources`"]));
}

#[test]
fn one_that_appears_later_ends_the_reuse_of_the_fallback() {
    let bench = bench_with(&reading("HERE / 'config.txt'"), SOLVER);
    bench.measured();
    bench.file("notes.txt", "");
    assert_eq!(bench.measured(), "");
    bench.file("config.txt", "real");
    run_with(&bench, &[], 1);
}

#[test]
fn a_worker_may_write_a_file_of_the_same_name_and_finds_none_of_the_evaluators() {
    let bench = bench_with(
        "def solve():
    Path('out.txt').write_text('mine')
    return {'got': [Path('out.txt').read_text(), Path('answers.txt').exists()]}",
        &format!("{SOLVER}run.repetitions = 3\nproblems.p.evaluator.sources = ['answers.txt']"),
    );
    bench.file("out.txt", "from a run by hand");
    bench.file("answers.txt", "42");
    assert_eq!(got(&run_with(&bench, &[], 0)), vec![serde_json::json!(["mine", false]); 3]);
}

/// `worker.py` reads every file of its folder, and its strings spell each of these names.
#[test]
fn a_command_is_held_to_the_files_that_it_names_and_not_to_the_protocols_words() {
    let bench = Bench::new(Plugins::BuiltIn);
    for name in ["implementation", "result.json", "data/notes.md"] {
        bench.file(name, "");
    }
    bench.run("", 0);
    bench.file("data.txt", "");
    assert_mentions(text(&bench.run("", 1).rows[0]["reason"]), &["`data.txt`", "`sources`"]);
}
