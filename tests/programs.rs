//! Unmodified executables as implementations.

use std::fs;

use serde_json::json;

use crate::builder::{Bench, Plugins, Run, assert_has, assert_mentions, column, text};

fn run(implementations: &str, status: i32) -> (Bench, Run) {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("input.txt", "b\na\n");
    bench.file("script.sh", "echo \"own $1\"");
    bench.file(
        "judge.py",
        "
def judge(stdout, k, out=None, deep=None):
    return {'stdout': stdout.read_text(), 'out': out and out.read_text(), 'deep': deep and (deep / 'f').read_text()}",
    );
    let run = bench.run(
        &format!(
            "datasets.d.files = ['input.txt']
            problems.p = {{ evaluator.function = 'judge.py:judge', parameters.k = 2 }}
            [implementations]\n{implementations}"
        ),
        status,
    );
    (bench, run)
}

#[test]
fn output_and_files_are_judged() {
    let (_, run) = run(
        r#"sort.program = ['sort', '{dataset}']
        file.program = ['sort', '-o', '{result}/out.txt', '{dataset}']
        script.program = ['sh', 'script.sh', 'k={k}']
        braces.program = ['awk', '{print}', '{dataset}']
        seed = { program = ['echo', '{seed}', '{threads}'], run.threads = 1 }
        named = { program = ['{tool}', '{dataset}'], parameters.tool = 'cat' }
        accepted = { program = ['sh', '-c', 'echo SAT; exit 10'], exit_codes = [10, 20] }
        folder = { program = ['sh', '-c', 'mkdir "$0/deep" "$0/empty" && echo x >> "$0/deep/f"', '{result}'], run.repetitions = 2 }
        text = { program = ['printf', '%s', '{v}'], grid.v = ['a/b,c', '$HOME; echo x', '{seed}', 0.5, 3, true] }"#,
        0,
    );
    let printed = |name| column(&run.of(name), "/metrics/stdout");
    assert_eq!(printed("sort"), ["a\nb\n"]);
    assert_eq!(run.of("file")[0]["metrics"]["out"], "a\nb\n");
    assert_eq!(printed("script"), ["own k=2\n"]);
    assert_eq!([printed("braces"), printed("named")], [["b\na\n"]; 2]);
    assert_eq!(printed("seed"), [format!("{} 1\n", run.rows[0]["seed"])]);
    assert_eq!(run.of("accepted")[0]["statistics"]["exit_code"], 10);
    assert_eq!(column(&run.of("folder"), "/metrics/deep"), ["x\n"; 2]);
    assert_eq!(printed("text"), ["a/b,c", "$HOME; echo x", "{seed}", "0.5", "3", "true"]);
}

#[test]
fn each_way_to_fail_has_its_name() {
    let (bench, run) = run(
        r#"status.program = ['sh', '-c', 'echo from stderr >&2; echo from stdout; exit 3']
        signal.program = ['sh', '-c', 'kill -SEGV $$']
        missing.program = ['no-such-program']
        slow = { program = ['sleep', '1000'], run.timeout = '200ms' }
        spoils.program = ['sh', '-c', 'chmod u+w "$0"; echo c >> "$0"', '{dataset}']
        link.program = ['ln', '-s', '{dataset}', '{result}/out']
        setup = { program = ['true'], setup = ['false'] }
        whole.program = ['cat', '{dataset}']"#,
        1,
    );
    for (name, failure, reason) in [
        ("status", "worker_error", "3"),
        ("signal", "crash", "SEGV"),
        ("missing", "launch_failed", "`no-such-program` is not on the PATH"),
        ("slow", "timeout", "200"),
        ("spoils", "dataset_mutation", "input.txt"),
        ("link", "worker_error", "not a regular file"),
        ("setup", "worker_error", "false"),
    ] {
        assert_has(&run.of(name)[0], json!({"failure": failure}));
        assert_mentions(text(&run.of(name)[0]["reason"]), &[reason]);
    }
    assert_eq!(run.of("whole")[0]["metrics"]["stdout"], "b\na\n");
    let logs = bench.explain(&run.of("status")[0])["logs"].to_string();
    assert_mentions(&logs, &["from stderr", "from stdout"]);
}

#[test]
fn a_set_up_leaves_files_for_the_program() {
    let (bench, run) = run(
        r#"[implementations.s]
        setup = ['sh', '-c', 'echo $1 >> "$0/index"; echo $1 >> "$HOME/notes"', '{setup}', '{size}']
        program = ['sh', '-c', 'echo $(cat "$0/index") $1', '{setup}', '{depth}']
        reuse_setup = true
        grid = { depth = [1, 2], size = [10, 20] }"#,
        0,
    );
    assert_eq!(column(&run.rows, "/metrics/stdout"), ["10 1\n", "20 1\n", "10 2\n", "20 2\n"]);
    assert_eq!(fs::read_to_string(bench.home().join("notes")).unwrap(), "10\n20\n");
}
