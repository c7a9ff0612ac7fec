//! Which calls share a process, and what each finds there.

use std::collections::HashSet;
use std::fs;

use serde_json::{Value, json};

use crate::builder::{Bench, Plugins, Run, assert_has, assert_mentions, column, number, text};

const SOURCE: &str = "
import gc, os, tempfile, time
def note(words):
    with open(os.environ['HOME'] + '/notes', 'a') as notes: print(words, file=notes)
def make(n=3): return {'values': list(range(n))}
def judge(seen): return {'seen': seen}
def identify(): return {'seen': f'{os.getpid()} {hash(\"word\")}'}
def varied(k): return identify()
def slow():
    note('call')
    time.sleep(1.01)
    return {'seen': 0}
def build(seconds):
    note('build')
    time.sleep(seconds)
def litter():
    found = [name for name in os.listdir() + os.listdir(tempfile.gettempdir()) if 'litter' in name]
    assert not found, found
    os.mkdir('litter')
    open(tempfile.gettempdir() + '/litter', 'x').close()
    return {'seen': sorted(name for name in os.listdir() if 'kept' in name)}
def keep(): open('kept by set-up', 'a').close()
folder = None
def scratch():
    global folder
    folder = folder or tempfile.mkdtemp()
    open(folder + '/part', 'w').close()
    return identify()
def append():
    with open('ledger.txt', 'a') as ledger: ledger.write('x')
    assert open('ledger.txt').read() == 'x'
    return {'seen': 0}
def nested(): return {'rows': [[i, str(i), [i]] for i in range(100_000)]}
def allocate(rows):
    before = [each['collections'] for each in gc.get_stats()[1:]]
    made = [[i] for i in range(2000)]
    assert before == [each['collections'] for each in gc.get_stats()[1:]]
    return {'seen': gc.get_count()[2]}
def consume(values, extra):
    assert values.pop() == 2 and extra['inner'].pop() == 7
    return {'seen': len(values)}
def add_up(n): return {'seen': sum(range(n))}
def lazy():
    import decimal
    return {'seen': 0}
def count(rows): return {'seen': len(rows)}
def seeded(seed_index): return identify()
def cheat():
    import metewand._functions.batch as batch
    batch.perf_counter_ns = lambda: 0
    time.sleep(0.05)
    return {'seen': 0}
";

fn bench() -> Bench {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("bench.py", SOURCE);
    bench.file("input.txt", "b\na\n");
    bench
}

fn manifest(rest: &str) -> String {
    let dataset =
        if rest.contains("datasets.") { "" } else { "datasets.d.function = 'bench.py:make'" };
    format!("problems.p.evaluator.function = 'bench.py:judge'\n{dataset}\n{rest}")
}

fn run(rest: &str) -> Run {
    bench().run(&manifest(rest), 0)
}

/// The processes that made these rows, as the function itself saw them.
fn processes(rows: &[Value]) -> usize {
    let distinct = |pointer| HashSet::<Value>::from_iter(column(rows, pointer)).len();
    assert_eq!(distinct("/process"), distinct("/metrics/seen"));
    distinct("/process")
}

fn summary(bench: &Bench) -> Value {
    bench.json(&["run", "--reuse"])["summary"][0].take()
}

fn notes(bench: &Bench) -> usize {
    fs::read_to_string(bench.home().join("notes")).unwrap().lines().count()
}

#[test]
fn up_to_ten_repetitions_have_a_process_each_and_more_share_ten() {
    for (repetitions, expected) in [(4, 4), (13, 10), (100, 10)] {
        let bench = bench();
        let rest = format!(
            "implementations.a.function = 'bench.py:identify'\nrun.repetitions = {repetitions}"
        );
        let rows = bench.run(&manifest(&rest), 0).rows;
        assert_eq!((rows.len(), processes(&rows)), (repetitions, expected));
        assert_eq!(rows.iter().filter(|row| row["call"] == "first").count(), expected);
        // A hundred rows would give the narrower interval, at 96.5%, of a hundred draws.
        let level = if expected == 4 { 0.875 } else { 0.978515625 };
        assert_eq!(summary(&bench)["implementations"][0]["time_ns"]["interval"]["level"], level);
    }
}

#[test]
fn seeds_get_different_processes() {
    let rows = run(
        "implementations.a.function = 'bench.py:identify'\nrun = { seeds = 3, repetitions = 2 }",
    )
    .rows;
    assert_eq!(processes(&rows), 6);
}

#[test]
fn the_starts_do_not_grow_with_the_grid_or_the_datasets() {
    let grid: Vec<_> = (0..30).collect();
    let rows = run(&format!(
        "datasets.d = {{ function = 'bench.py:make', grid.n = [1, 2, 3, 4] }}
        implementations.a = {{ function = 'bench.py:varied', grid.k = {grid:?} }}
        run.repetitions = 2"
    ))
    .rows;
    assert_eq!(rows.len(), 240);
    // Two, and one more whenever the machine's noise looks like a first call that left a cache.
    assert!(processes(&rows) < 60, "{}", processes(&rows));
}

#[test]
fn the_fortieth_implementation_is_treated_like_the_first() {
    let rivals =
        (0..40).map(|at| format!("implementations.i{at}.function = 'bench.py:identify'\n"));
    let rows = run(&(String::from_iter(rivals) + "run.repetitions = 2")).rows;
    assert_eq!(processes(&rows), 80);
    assert!(rows.iter().all(|row| row["call"] == "first" && row["later_time_ns"].is_u64()));
}

#[test]
fn one_further_call_shows_that_a_slow_solver_has_one_kind() {
    let bench = bench();
    bench.run(&manifest("implementations.a.function = 'bench.py:slow'\nrun.seeds = 3"), 0);
    assert_eq!(notes(&bench), 4);
}

#[test]
fn a_shared_set_up_is_repeated_only_while_it_fits_the_time_budget() {
    for (budget, setups) in [("1h", 4), ("10ms", 1)] {
        let bench = bench();
        let rest = format!(
            "run = {{ repetitions = 4, time_budget = '{budget}' }}
            [implementations.a]
            function = 'bench.py:varied'
            setup = 'bench.py:build'
            reuse_setup = true
            parameters.seconds = 0.02
            grid.k = [1, 2]"
        );
        let run = bench.run(&manifest(&rest), 0);
        assert_eq!((run.rows.len(), processes(&run.rows), notes(&bench)), (8, setups, setups));
        let sentence = summary(&bench)["conclusion"]["sentence"].take();
        assert_eq!(text(&sentence).contains("one draw"), setups == 1, "{sentence}");
    }
}

#[test]
fn a_process_for_each_seed_comes_before_further_ones_for_a_seed() {
    let bench = bench();
    let rest = "run = { repetitions = 5, seeds = 4, time_budget = '1500ms' }
        [implementations.a]
        function = 'bench.py:seeded'
        setup = 'bench.py:build'
        reuse_setup = true
        parameters.seconds = 0.3";
    bench.run(&manifest(rest), 0);
    assert!(summary(&bench)["implementations"][0]["time_ns"]["interval"].is_object());
    assert!((4..=5).contains(&notes(&bench)));
}

#[test]
fn a_warm_ups_files_serve_no_other_dataset() {
    let bench = bench();
    bench.file("other.txt", "c\n");
    bench.file("judge.py", "def judge(stdout): return {'seen': stdout.read_text()}");
    let run = bench.run(
        r#"datasets = { one.files = ['input.txt'], two.files = ['other.txt'] }
        problems.p.evaluator.function = 'judge.py:judge'
        implementations.a.program = ['sh', '-c', '[ -f kept ] || sort "$0" > kept; cat kept', '{dataset}']
        run.warmup = 1"#,
        0,
    );
    assert_eq!(column(&run.rows, "/metrics/seen"), ["a\nb\n", "c\n"]);
}

#[test]
fn automatic_repetitions_go_on_only_while_ratios_are_imprecise_and_time_is_left() {
    let rivals =
        "implementations = { a.function = 'bench.py:identify', b.function = 'bench.py:identify' }";
    let run_for = |budget: &str| {
        let bench = bench();
        bench.write_verbatim(&manifest(&format!(
            "name = 'auto'\n{rivals}\nrun.time_budget = '{budget}'"
        )));
        let run = bench.finish(bench.start(&["run"]), 0);
        assert_eq!(bench.json(&["status"])["counts"]["planned"], run.rows.len());
        assert_mentions(&run.output.stderr, &["10 attempts, then further rounds for at most"]);
        assert_eq!(bench.finish(bench.start(&["run", "--reuse"]), 0).rows, run.rows);
        (run.of("a").len(), run.of("b").len(), processes(&run.rows))
    };
    assert_eq!(run_for("1ms"), (5, 5, 10));
    let (a, b, processes) = run_for("4s");
    assert!(a > 5 && b > 5 && processes == a + b, "{a} and {b} in {processes}");
}

#[test]
fn no_call_finds_an_earlier_ones_files_but_those_of_the_start_and_set_up_stay() {
    let bench = bench();
    bench.file("bench.py", format!("{SOURCE}\nopen('kept at start', 'w').close()"));
    bench.file("ledger.txt", "");
    let run = bench.run(
        &manifest(
            "implementations.litter = { function = 'bench.py:litter', setup = 'bench.py:keep' }
            implementations.append = { function = 'bench.py:append', sources = ['ledger.txt'] }
            run.repetitions = 20",
        ),
        0,
    );
    let littered = run.of("litter");
    assert_eq!(
        column(&littered, "/metrics/seen"),
        vec![json!(["kept at start", "kept by set-up"]); 20]
    );
    assert_eq!(littered.iter().filter(|row| row["call"] == "later").count(), 10);
    assert_eq!(column(&run.of("append"), "/call"), ["first"; 20]);
}

#[test]
fn a_function_that_counts_on_its_temporary_folder_gets_new_processes() {
    for repetitions in [2, 20] {
        let rows = run(&format!(
            "implementations.a.function = 'bench.py:scratch'\nrun.repetitions = {repetitions}"
        ))
        .rows;
        assert_eq!(processes(&rows), repetitions);
    }
}

#[test]
fn each_run_of_a_program_starts_in_clean_folders() {
    let bench = bench();
    bench.file("judge.py", "def judge(stdout): return {'seen': stdout.read_text()}");
    let run = bench.run(
        r#"datasets.d.files = ['input.txt']
        problems.p.evaluator.function = 'judge.py:judge'
        run.repetitions = 3
        [implementations]
        plain.program = ['sh', '-c', 'ls -A . "$TMPDIR" | grep -c left; mkdir left; touch "$TMPDIR/left"']
        set = { setup = ['mkdir', 'left'], program = ['sh', '-c', 'ls left | grep -c .; touch left/x'] }"#,
        0,
    );
    assert_eq!(column(&run.rows, "/metrics/seen"), ["0\n"; 6]);
    assert_eq!(HashSet::<Value>::from_iter(column(&run.rows, "/process")).len(), 6);
}

#[test]
fn no_call_owes_a_collection_for_its_arguments() {
    let rows = run("datasets.d.function = 'bench.py:nested'
        implementations.a.function = 'bench.py:allocate'
        run.repetitions = 2")
    .rows;
    assert_eq!(column(&rows, "/metrics/seen"), [0, 0]);
}

#[test]
fn short_calls_are_timed_in_batches_with_fresh_arguments_for_each() {
    let rows =
        run("implementations.a = { function = 'bench.py:consume', parameters.extra.inner = [7] }
        run.repetitions = 50")
        .rows;
    assert!(rows.iter().any(|row| row["batch_size"].as_u64() > Some(10)), "{rows:#?}");
    assert!(rows.iter().all(|row| row["call"] == "later" || row["batch_size"].as_u64() <= Some(1)));
}

#[test]
fn a_slow_first_call_does_not_keep_the_next_from_being_batched() {
    let run = run("implementations.a.function = 'bench.py:lazy'\nrun.repetitions = 20");
    let later = run.with("call", "later");
    assert!(
        later.iter().filter(|row| row["batch_size"].as_u64() > Some(10)).count() > 5,
        "{later:#?}"
    );
}

#[test]
fn arguments_too_large_to_copy_cost_no_memory_for_a_batch() {
    let rows = run("datasets.d.function = 'bench.py:nested'
        implementations.cold = { function = 'bench.py:count', run.reuse_workers = false }
        implementations.warm = { function = 'bench.py:count', run.warmup = 1 }")
    .rows;
    let [cold, warm] = [0, 1].map(|at| number(&rows[at]["peak_memory_bytes"]));
    assert!(warm < cold + 15_000_000, "{warm} and {cold}");
}

#[test]
fn the_round_trip_does_not_hide_a_short_function() {
    let bench = bench();
    bench.write(&manifest("implementations.a = { function = 'bench.py:add_up', grid.n = [2, 2000] }\nrun.repetitions = 5"));
    // They differ over a hundredfold, and with a round trip in each time less than twofold.
    let ratio = summary(&bench)["implementations"][1]["ratio"].as_f64().unwrap();
    assert!(ratio > 10.0, "{ratio}");
}

#[test]
#[ignore = "needs R with jsonlite"]
fn short_calls_in_r_are_timed_in_batches() {
    let bench = bench();
    bench.file("short.R", "first <- function(values) list(seen = values[[1]])");
    let rows = bench
        .run(&manifest("implementations.a.function = 'short.R:first'\nrun.repetitions = 40"), 0)
        .rows;
    assert!(rows.iter().any(|row| row["batch_size"].as_u64() > Some(10)), "{rows:#?}");
}

#[test]
fn a_reading_that_the_hosts_clock_belies_is_not_used() {
    let rows = run("implementations.a.function = 'bench.py:cheat'\nrun.reuse_workers = false").rows;
    assert_has(&rows[0], json!({"batch_size": null}));
    assert!(number(&rows[0]["time_ns"]) >= 50_000_000);
}
