//! A file of the benchmark that `sources` leaves out is never taken for absent.

use crate::builder::{assert_mentions, column, text};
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
        ("next((HERE / 'settings').glob('*'), HERE)", "settings/local.ini"),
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
fn so_do_a_module_as_it_loads_and_a_file_that_a_parameter_names() {
    let bench = bench_with(
        &reading("HERE / name"),
        "implementations.a = { function = 'solver.py:solve', parameters.name = 'weights' }
        implementations.b.function = 'early.py:solve'
        implementations.c.function = 'careful.py:solve'",
    );
    bench.file("early.py", "text = open('config.txt').read()\ndef solve(): return {'got': text}");
    bench.file(
        "careful.py",
        "def solve():\n    try: return {'got': open('config.txt').read()}\n    except OSError: return {'got': ''}",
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
fn leftovers_of_a_run_by_hand_change_nothing_for_code_that_makes_its_own() {
    let bench = bench_with(
        "import os, shutil, tempfile
def solve():
    if not Path('out.txt').exists(): open('out.txt', 'a').write('mine')
    os.mkdir('parts')
    shutil.rmtree(tempfile.mkdtemp())
    return {'got': [Path('out.txt').read_text(), len(list(Path().glob('*.csv')))]}",
        &format!("{SOLVER}run.repetitions = 3"),
    );
    for name in ["out.txt", "parts/1", "results.csv"] {
        bench.file(name, "from a run by hand");
    }
    assert_eq!(got(&run_with(&bench, &[], 0)), vec![serde_json::json!(["mine", 0]); 3]);
}

#[test]
#[ignore = "needs R"]
fn an_r_function_that_tests_for_one_fails() {
    let bench = bench_with("", "implementations.a.function = 'solver.R:solve'");
    bench.file("solver.R", "solve <- function() list(got = file.exists('./config.txt'))");
    assert_eq!(got(&run_with(&bench, &[], 0)), [false]);
    bench.file("config.txt", "real");
    let reason = &run_with(&bench, &[], 1).rows[0]["reason"];
    assert_mentions(text(reason), &["`config.txt`", "`sources`"]);
}
