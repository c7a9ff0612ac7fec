//! A value of `pass_env` reaches the worker and its evaluator, and nothing that is kept.

use std::fs;

use crate::builder::{Bench, Run, assert_mentions, column, files_below, text};
use crate::conditions::{SOLVER, bench_with, got, run_with};

/// No escaping alters the parts in `MARKS`.
const KEY: &str = "-----BEGIN KEY-----\nMarkOne+/a b='é\"\\\n\tMarkTwo&😀\n-----END KEY-----";
const MARKS: [&str; 2] = ["MarkOne", "MarkTwo"];
const PASS: &str = "implementations.a.pass_env = ['KEY']\n";

#[track_caller]
fn run_without_a_trace(bench: &Bench, status: i32) -> Run {
    let run = run_with(bench, &[("KEY", KEY)], status);
    bench.start(&["report"]).wait(0);
    let mut files = files_below(&bench.dir.join(".metewand"));
    files.push(bench.dir.join("report.html"));
    let kept = files.iter().map(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).into());
    for text in kept.chain([run.output.stderr.clone(), run.output.stdout.clone()]) {
        let at = MARKS.iter().find_map(|mark| text.find(mark));
        assert_eq!(at.map(|at| text[at..].chars().take(200).collect::<String>()), None);
    }
    run
}

#[test]
fn it_is_hidden_in_logs_and_reasons_however_it_is_escaped() {
    let bench = bench_with(
        "import json, urllib.parse as url
def solve():
    key = os.environ['KEY']
    for form in [str, repr, ascii, json.dumps, url.quote, url.quote_plus, str.encode, str.splitlines]:
        print(form(key), repr(form(key)), [form(line) for line in key.splitlines()[1:3]])
    raise ValueError(repr(key))",
        &format!("{SOLVER}{PASS}"),
    );
    let run = run_without_a_trace(&bench, 1);
    assert_mentions(text(&run.rows[0]["reason"]), &["ValueError: '<$KEY>'"]);
}

#[test]
fn the_evaluator_sees_it_in_a_programs_output_and_the_stored_result_does_not_have_it() {
    let program = "implementations.a.program = ['sh', '-c', 'printenv KEY; seq 100000']\n";
    let bench = bench_with("", &format!("{program}{PASS}"));
    bench.file(
        "judge.py",
        "def judge(stdout):
    start = stdout.read_text().split('1')[0]
    print(start)
    return {'got': start.count('Mark'), 'echo': start, start: 1}",
    );
    let run = run_without_a_trace(&bench, 0);
    assert_eq!(got(&run), [2]);
    bench.start(&["extract", text(&run.rows[0]["attempt_id"]), "--to", "out"]).wait(0);
    assert!(
        fs::read_to_string(bench.dir.join("out/stdout")).unwrap().starts_with("<$KEY>\n1\n2\n")
    );
}

#[test]
fn it_is_hidden_in_a_functions_result_and_in_what_a_validator_quotes() {
    let source =
        "def solve(): return {'got': os.environ['KEY'], 'raw': b'\\xff' + os.environb[b'KEY']}";
    let run = run_without_a_trace(&bench_with(source, &format!("{SOLVER}{PASS}")), 0);
    assert_eq!(got(&run), ["<$KEY>"]);
    let schema = "problems.p.result_schema.properties.got.type = 'number'";
    let run = run_without_a_trace(&bench_with(source, &format!("{SOLVER}{PASS}{schema}")), 1);
    assert_eq!(column(&run.rows, "/failure"), ["invalid_output"]);
}

#[test]
fn it_is_hidden_in_the_output_of_a_build() {
    let build = r#"implementations.a.build = ['python3', '-c', 'import os; exit(repr(os.environ["KEY"]))']"#;
    let run = run_without_a_trace(&bench_with("", &format!("{SOLVER}{PASS}{build}")), 1);
    assert_mentions(&run.output.stderr, &["<$KEY>"]);
}

#[test]
fn a_file_whose_path_holds_it_is_tracked_without_it() {
    let bench = bench_with(
        "def solve(): return {}",
        &format!("{SOLVER}problems.p.evaluator.pass_env = ['FOLDER']"),
    );
    bench.file(
        "judge.py",
        "import os\ndef judge(): return {'got': open(os.environ['FOLDER'] + '/x').read()}",
    );
    let folder = bench.home().join(MARKS[0]);
    fs::create_dir(&folder).unwrap();
    let caller = [("FOLDER", folder.to_str().unwrap())];
    for content in ["1", "22"] {
        fs::write(folder.join("x"), content).unwrap();
        assert_eq!(got(&run_with(&bench, &caller, 0)), [content]);
        assert_eq!(bench.measured_by(bench.metewand().arg("run").envs(caller)), "");
    }
    for file in files_below(&bench.dir.join(".metewand")) {
        assert!(!String::from_utf8_lossy(&fs::read(file).unwrap()).contains(MARKS[0]));
    }
}

#[test]
fn the_ranking_metric_keeps_its_name_though_a_value_is_part_of_it() {
    let bench = crate::conditions::bench_with(
        "def solve(): return {}",
        "implementations.a = { function = 'solver.py:solve', pass_env = ['SPLIT'] }
        problems.p.metric = 'test_error'",
    );
    bench.file("judge.py", "def judge(): return {'test_error': 1}");
    let run = crate::conditions::run_with(&bench, &[("SPLIT", "test")], 0);
    assert_eq!(run.rows[0]["metrics"]["test_error"], 1);
}

#[test]
fn no_part_of_it_is_left_where_a_long_exception_is_cut() {
    let manifest = "implementations.a.grid.shift = [0, 1, 2, 3]";
    let source = "def solve(shift):
    raise ValueError('.' * shift * 5 + os.environ['KEY'] * 4000 + '.' * shift * 5)";
    assert_no_part_is_left(&bench_with(source, &format!("{SOLVER}{PASS}{manifest}")));
}

#[test]
#[ignore = "needs R"]
fn no_part_of_it_is_left_where_r_cuts_a_message_or_a_call() {
    let manifest = "implementations.a.function = 'solver.R:solve'";
    let bench = bench_with("", &format!("{PASS}{manifest}"));
    let source = "fail <- function(key) stop(simpleError(strrep(key, 200)))
        solve <- function() do.call('fail', list(strrep(Sys.getenv('KEY'), 20)))";
    bench.file("solver.R", source);
    assert_no_part_is_left(&bench);
}

#[track_caller]
fn assert_no_part_is_left(bench: &Bench) {
    for row in run_with(bench, &[("KEY", &"Ж".repeat(37))], 1).rows {
        let told = bench.explain(&row).to_string();
        assert!(told.contains("<$KEY><$KEY>") && !told.contains('Ж'));
    }
}

#[test]
#[ignore = "needs NumPy"]
fn it_is_hidden_in_an_array_of_strings_which_stays_readable() {
    let source = "import numpy\ndef solve(): return {'x': numpy.array([os.environ['KEY'], 'end'])}";
    let bench = bench_with(source, &format!("{SOLVER}{PASS}"));
    let run = run_with(&bench, &[("KEY", "MarkOne+é")], 0);
    bench.start(&["extract", text(&run.rows[0]["attempt_id"]), "--to", "out"]).wait(0);
    let read = ["-c", "import numpy; print(*numpy.load('out/x.npy'))"];
    let output = bench.command("python3").args(read).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "<$KEY>*** end\n");
}
