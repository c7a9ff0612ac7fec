//! Functions and workers in R, through the host.

mod vectors;

use std::process::Command;

use serde_json::{Deserializer, Value, json};

use crate::builder::{Bench, Plugins, Run, assert_has, assert_mentions, column, repository, text};

/// Completes a manifest with `make` and `evaluate` of `bench.R`, which `source` may redefine.
#[track_caller]
fn run(source: &str, manifest: &str, status: i32) -> (Bench, Run) {
    let bench = Bench::new(Plugins::BuiltIn);
    let defaults = "make <- function() list(x = c(1, 2, 3)); evaluate <- function(y) list(y = y)";
    bench.file("bench.R", format!("{defaults}\n{source}"));
    let parts = "datasets.d.function = 'bench.R:make'
                 problems.p.evaluator.function = 'bench.R:evaluate'";
    let run = bench.run(&format!("{parts}\n{manifest}"), status);
    (bench, run)
}

fn implementations(names: &[&str]) -> String {
    names
        .iter()
        .map(|name| format!("implementations.{name}.function = 'bench.R:{name}'\n"))
        .collect()
}

fn sum_worker(role: &str) -> Value {
    json!(["Rscript", "--vanilla", repository().join("sdk/r/tests/sum-workers.R"), role])
}

/// Cargo builds no other package's programs for a test.
fn rust_worker() -> Value {
    let arguments =
        ["--package=metewand-runtime", "--example=conformance", "--message-format=json"];
    let output = Command::new(env!("CARGO")).arg("build").args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let messages = Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    messages.map(|message| message.unwrap()["executable"].take()).find(Value::is_string).unwrap()
}

#[test]
#[ignore = "needs R"]
fn the_starter_runs_as_it_is() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.start(&["init", "--language", "r"]).wait(0);
    let run = bench.finish(bench.start(&["host", "run"]), 0);
    assert_eq!(column(&run.of("simpson"), "/verdict"), ["reached"; 40]);
    assert_eq!(run.with("verdict", "not_reached").len(), 10);
}

#[test]
#[ignore = "needs R"]
fn workers_play_all_three_roles() {
    let [dataset, implementation, evaluator] =
        ["dataset_materializer", "implementation", "problem_evaluator"].map(sum_worker);
    let manifest = format!(
        "datasets.d = {{ command = {dataset}, parameters.values = [1, 2, 3] }}
         problems.p = {{ evaluator.command = {evaluator}, parameters.offset = 2 }}
         implementations.r.command = {implementation}
         implementations.wrong.parameters.answer = 5"
    );
    let run = Bench::new(Plugins::BuiltIn).run(&manifest, 1);
    assert_has(&run.of("r")[0], json!({"verdict": "reached", "statistics": {"input_count": 3}}));
    assert_eq!(column(&run.of("wrong"), "/metrics/absolute_error"), [3]);
}

#[test]
#[ignore = "needs R"]
fn workers_offer_the_optional_capabilities() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "worker.R",
        "source(file.path(Sys.getenv('METEWAND_R_SDK'), 'metewand.R'))
        if (commandArgs(TRUE) == 'solve') metewand$serve_implementation(
          prepare = function(...) NULL,
          execute = function(control) answer <<- control,
          write_result = function(directory) metewand$write_result(directory, answer),
          check_applicability = function(dataset, contract, problem, own) own$excuse,
          fresh_sequence = TRUE
        ) else metewand$serve_evaluator(semantics = TRUE, function(d, c, p, result, path, rules) {
          data <- metewand$read_json(file.path(result, 'result.json'))$data
          metewand$write_metrics(path, list(y = data$n * rules$scale))
          'not_required'
        })",
    );
    let manifest = "
        problems.p = { evaluator.command = ['Rscript', 'worker.R', 'judge'], semantics.scale = 10 }
        [implementations]
        willing = { command = ['Rscript', 'worker.R', 'solve'], curve.n = [1, 4] }
        unwilling = { command = ['Rscript', 'worker.R', 'solve'], parameters.excuse = 'too big' }";
    let run = bench.run(manifest, 0);
    assert_eq!(column(&run.of("willing"), "/metrics/y"), [10, 40]);
    assert_has(&run.of("unwilling")[0], json!({"status": "not_applicable", "reason": "too big"}));
}

#[test]
#[ignore = "needs R"]
fn four_kinds_of_implementation_meet_one_evaluator() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "solve.py",
        "import json\ndef solve(data, offset):
            return {'answer': sum(json.loads(data.read_text())['values']) + offset}",
    );
    bench.file("data.json", r#"{"values":[1,2,3]}"#);
    bench.file(
        "bench.R",
        "solve <- function(data, offset) list(answer = sum(jsonlite::fromJSON(data)$values) + offset)
         evaluate <- function(answer = scan(stdout), stdout = NULL) list(error = abs(answer - 8))",
    );
    let manifest = format!(
        r#"datasets.d.files = ['data.json']
        problems.p = {{ evaluator.function = 'bench.R:evaluate', parameters.offset = 2 }}
        [implementations]
        python.function = 'solve.py:solve'
        r.function = 'bench.R:solve'
        rust = {{ command = {}, parameters.algorithm = 'sum' }}
        program.program = ['awk', '-F[][,]', '{{print $2 + $3 + $4 + o}}', 'o={{offset}}', '{{dataset}}']"#,
        json!([rust_worker(), "implementation"])
    );
    assert_eq!(column(&bench.run(&manifest, 0).rows, "/metrics/error"), [0; 4]);
}

fn round_trip(home: &str, away: &str) -> Value {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.copy_folder("sdk/r/tests/values");
    let manifest = format!(
        "datasets.d.function = 'values.{home}:make'
         problems.p.evaluator.function = 'values.{home}:compare'
         implementations.echo.function = 'values.{away}:echo'"
    );
    bench.run(&manifest, 0).rows[0]["metrics"].clone()
}

#[test]
#[ignore = "needs R with Matrix, NumPy and SciPy"]
fn values_from_python_come_back_from_r() {
    let matrix = json!([[0.0, 0.5, 1.0, 1.5], [2.0, 2.5, 3.0, 3.5], [4.0, 4.5, 5.0, 5.5]]);
    assert_eq!(round_trip("py", "R"), json!({"changed": [], "matrix": matrix}));
}

#[test]
#[ignore = "needs R with Matrix, NumPy and SciPy"]
fn values_from_r_come_back_from_python() {
    assert_eq!(round_trip("R", "py"), json!({"changed": []}));
}

#[test]
#[ignore = "needs R"]
fn a_seed_suits_set_seed() {
    let source = "draw <- function(seed) { set.seed(seed); list(y = runif(1)) }
        evaluate <- function(y, seed) { set.seed(seed); list(y = y, same = y == runif(1)) }";
    let (_, run) = run(source, &(implementations(&["draw"]) + "run.seeds = 2"), 0);
    assert_eq!(column(&run.rows, "/metrics/same"), [true; 2]);
    assert_ne!(run.rows[0]["metrics"]["y"], run.rows[1]["metrics"]["y"]);
}

#[test]
#[ignore = "needs R"]
fn a_returned_function_gives_a_curve() {
    let source = "count <- function() { y <- 0; function() if (y < 5) list(y = y <<- y + 1) }
        restart <- function(max_iter) list(y = max_iter)";
    let manifest =
        implementations(&["count", "restart"]) + "implementations.restart.curve.max_iter = [1, 4]";
    let (_, run) = run(source, &manifest, 0);
    let points = column(&run.of("count"), "/metrics/y");
    assert_eq!((&points[0], &points[1], points.last()), (&json!(1), &json!(2), Some(&json!(5))));
    assert_eq!(column(&run.of("restart"), "/metrics/y"), [1, 4]);
}

#[test]
#[ignore = "needs R"]
fn arguments_are_bound_by_their_whole_names() {
    let source = "build <- function(x, size) list(query = function() sum(x) * size)
        query <- function(query, max_iter = 9, ...) list(y = list(query(), max_iter, list(...)))";
    let manifest = implementations(&["query"])
        + "implementations.query.setup = 'bench.R:build'
           implementations.query.parameters = { size = 2_000_000_000, max = [1, 2] }";
    let (_, run) = run(source, &manifest, 0);
    assert_eq!(run.rows[0]["metrics"]["y"], json!([12_000_000_000_u64, 9, {"max": [1, 2]}]));
}

#[test]
#[ignore = "needs R"]
fn a_function_and_its_helpers_are_compiled_before_their_first_call() {
    let source = "helper <- function() 1
        is_compiled <- function(f) any(startsWith(capture.output(print(f)), '<bytecode'))
        solve <- function() list(y = is_compiled(sys.function()) && is_compiled(helper))";
    assert_eq!(run(source, &implementations(&["solve"]), 0).1.rows[0]["metrics"]["y"], true);
}

#[test]
#[ignore = "needs R"]
fn skips_rejections_and_wide_metrics_are_outcomes() {
    let source = "absent <- function() tryCatch(skip('no GPU'), error = function(e) list(y = 1))
        wrong <- function() list(y = -1)
        wide <- function() list(y = 1e300)
        evaluate <- function(y) {
          if (y < 0) invalid('it is negative')
          list(y = y, more = c(NA, -Inf), grid = diag(2), one = crossprod(1:2))
        }";
    let (_, run) = run(source, &implementations(&["absent", "wrong", "wide"]), 1);
    assert_has(&run.of("absent")[0], json!({"status": "not_applicable", "reason": "no GPU"}));
    assert_eq!(run.of("wrong")[0]["status"], "invalid");
    assert_mentions(text(&run.of("wrong")[0]["reason"]), &["it is negative"]);
    let metrics =
        json!({"y": 1e300, "more": ["NaN", "-Infinity"], "grid": [[1, 0], [0, 1]], "one": 5});
    assert_eq!(run.of("wide")[0]["metrics"], metrics);
}

#[test]
#[ignore = "needs R"]
fn an_error_shows_the_users_calls_and_none_of_ours() {
    let source = "pivot <- function(x) {\n  stop('the pivot is zero')\n}
        solve <- function(x) {\n  pivot(x)\n}";
    let (bench, run) = run(source, &implementations(&["solve"]), 1);
    assert_mentions(text(&run.rows[0]["reason"]), &["the pivot is zero (bench.R:3)"]);
    let explanation = bench.explain_in_words(&run.rows[0]);
    assert_mentions(&explanation, &["solve(x = x)", "pivot(x) (bench.R:6)"]);
    assert!(!explanation.contains("eval(") && !explanation.contains("tryCatch"), "{explanation}");
}

#[test]
#[ignore = "needs R"]
fn mistakes_are_told_in_the_users_terms() {
    let cases = [
        ("unknown", "function(z) 1", "asks for `z`, which is not on offer"),
        ("bare", "function() 1", "gave a value of class numeric; it must give a named list"),
        ("gap", "function() list(y = c(1L, NA))", "the field `y` holds an NA of type integer"),
        ("date", "function() list(y = Sys.Date())", "class Date, which cannot pass"),
        ("endless", "function() endless()", "too "),
        ("lost", "1", "bench.R has no function `lost`"),
    ];
    let source = cases.map(|(name, code, _)| format!("{name} <- {code}\n")).concat();
    let manifest = implementations(&cases.map(|(name, ..)| name));
    let (_, run) = run(&source, &manifest, 1);
    for (name, _, message) in cases {
        assert_eq!(run.of(name)[0]["failure"], "worker_error", "{name}");
        assert_mentions(text(&run.of(name)[0]["reason"]), &[message]);
    }
    let (_, run) = self::run("solve <- function( {", &implementations(&["solve"]), 1);
    assert_mentions(text(&run.rows[0]["reason"]), &["bench.R:2:20: unexpected '{'"]);
}
