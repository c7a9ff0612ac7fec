//! CPU time, memory and cores: what is counted, what is limited, and who gets which.

mod machines;
mod memory;

use std::num::NonZeroUsize;

use serde_json::{Value, json};

use crate::builder::{Bench, Plugins, Run, Running, assert_mentions, column, number, text};

const MB: u64 = 1 << 20;
const SOURCE: &str = "
import ctypes, os, pathlib, signal, subprocess, sys, threading, time
kept = []
def touch(mb): return b'x' * (mb << 20)
def spin(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: pass
def in_children(count, work):
    for _ in range(count):
        if os.fork() == 0:
            work()
            os._exit(0)
    for _ in range(count): os.wait()
def is_first(name):
    mark = pathlib.Path.home() / name
    return not mark.exists() and not mark.touch()
def solver(work):
    exec(work, globals())
    return {'got': [os.getpid(), sorted(os.sched_getaffinity(0)), kept[0] if kept else None]}
def judge(got=[0, 0, 0]): return dict(zip(['pid', 'cores', 'kept'], got))
";

/// Ends only once two processes are at it.
const MEET: &str = "parameters.work = '''
(pathlib.Path.home() / f'{os.getpid()}.here').touch()
while len(list(pathlib.Path.home().glob('*.here'))) < 2: time.sleep(.001)'''";

fn run(settings: &str, implementations: &[(&str, &str)], status: i32) -> Run {
    let bench = write(settings, implementations);
    bench.finish(bench.start(&["run"]), status)
}

/// Each implementation is a name with its keys, and by default the function `solver`.
fn write(settings: &str, implementations: &[(&str, &str)]) -> Bench {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("bench.py", SOURCE);
    bench.file("data.txt", "");
    let table = |(name, keys): &(&str, &str)| {
        let form = if keys.starts_with("program") { "" } else { "function = 'bench.py:solver'" };
        format!("[implementations.{name}]\n{form}\n{keys}\n")
    };
    let manifest = format!(
        "{settings}
        datasets.d.files = ['data.txt']
        problems.p.evaluator.function = 'bench.py:judge'\n{}",
        implementations.iter().map(table).collect::<String>()
    );
    bench.write(&manifest);
    bench
}

fn figures(run: &Run, name: &str, field: &str, unit: u64) -> Vec<u64> {
    run.of(name).iter().map(|row| number(&row[field]) / unit).collect()
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

#[test]
fn a_peak_counts_children_and_no_earlier_attempt() {
    // Of twenty repetitions, the first two are meant for one process.
    let at_first = |name: &str, work: &str| {
        format!(
            "run.repetitions = 20\nparameters.work = \"if is_first('{name}'): {work}\\ntouch(5)\""
        )
    };
    let run = run(
        "",
        &[
            ("frees", &at_first("frees", "touch(500)")),
            ("keeps", &at_first("keeps", "held = touch(150)")),
            ("children", "parameters.work = 'in_children(2, lambda: (touch(100), time.sleep(2)))'"),
            (
                "shares",
                "parameters.work = 'x = touch(100); in_children(4, lambda: time.sleep(.3))'",
            ),
            ("program", "program = ['python3', '-c', 'b\"x\" * ({mb} << 20)']\ngrid.mb = [150, 5]"),
            ("small", "program = ['true']"),
        ],
        0,
    );
    let peaks = |name| figures(&run, name, "peak_memory_bytes", MB);
    assert!(matches!(peaks("frees")[..], [500..560, 5..60, ..]), "{:?}", peaks("frees"));
    assert!(matches!(peaks("keeps")[..], [150..210, 5..60, ..]), "{:?}", peaks("keeps"));
    assert!(matches!(peaks("program")[..], [150..210, 5..60]), "{:?}", peaks("program"));
    assert!(matches!(peaks("small")[..], [0..8]), "{:?}", peaks("small"));
    assert!(matches!(peaks("children")[..], [200..280]), "{:?}", peaks("children"));
    assert!(matches!(peaks("shares")[..], [100..180]), "{:?}", peaks("shares"));
    let is_replaced = |name| run.of(name)[0]["metrics"]["pid"] != run.of(name)[1]["metrics"]["pid"];
    assert!(is_replaced("keeps") && !is_replaced("frees"));
}

#[test]
fn cpu_time_counts_children_and_neither_sleep_nor_an_earlier_attempt() {
    let run = run(
        "",
        &[
            ("own", "grid.work = ['spin(.2)', 'time.sleep(.2)']"),
            ("children", "grid.work = ['in_children(2, lambda: spin(.1))', 'pass']"),
            (
                "program",
                "program = ['python3', '-c', 'import bench; bench.in_children(1, lambda: bench.spin(.2))']\nsources = ['bench.py']",
            ),
        ],
        0,
    );
    let times = |name| figures(&run, name, "cpu_time_ns", 1_000_000);
    assert!(matches!(times("own")[..], [(200..), 0..100]), "{:?}", times("own"));
    assert!(matches!(times("children")[..], [(180..), 0..100]), "{:?}", times("children"));
    assert!(matches!(times("program")[..], [(200..)]), "{:?}", times("program"));
}

#[test]
fn the_memory_limit_holds_for_the_whole_tree_and_the_run_goes_on() {
    let run = run(
        "run = { memory = '200MiB', repetitions = 2 }",
        &[
            ("greedy", "parameters.work = 'touch(2000)'"),
            (
                "children",
                "parameters.work = 'in_children(3, lambda: (os.setsid(), touch(90), time.sleep(100)))'",
            ),
            ("program", "program = ['sh', '-c', 'python3 -c \"bytes([1]) * (2000 << 20)\"; exit']"),
            (
                "shares",
                "parameters.work = 'x = touch(100); in_children(4, lambda: time.sleep(.2)); del x'",
            ),
            ("reserves", "parameters.work = 'import mmap; mmap.mmap(-1, 1 << 30)'"),
        ],
        1,
    );
    for name in ["greedy", "children", "program"] {
        assert_eq!(column(&run.of(name), "/status"), ["failed", "skipped"], "{name}");
        assert_eq!(run.of(name)[0]["failure"], "memory_limit");
        assert_mentions(text(&run.of(name)[0]["reason"]), &["200"]);
    }
    assert_eq!(run.with("status", "ok").len(), 4);
}

#[test]
fn a_timeout_reaches_a_solver_inside_native_code() {
    let work =
        "parameters.work = 'signal.signal(15, signal.SIG_IGN); ctypes.PyDLL(None).sleep(300)'";
    assert_eq!(run("run.timeout = '1s'", &[("native", work)], 1).rows[0]["failure"], "timeout");
}

#[test]
fn threads_are_held_to_that_many_cores() {
    let all = "parameters.work = 'pass'\nrun.threads = 'all'";
    let run = run("", &[("one", "parameters.work = 'pass'"), ("all", all)], 0);
    let count = |name| run.of(name)[0]["metrics"]["cores"].as_array().unwrap().len();
    assert_eq!((count("one"), count("all")), (1, cores()));
}

#[test]
#[ignore = "needs NumPy"]
fn a_threaded_blas_runs_on_one_thread() {
    let work = "parameters.work = '''
import numpy
numpy.ones((500, 500)) @ numpy.ones((500, 500))
kept.append(len(os.listdir('/proc/self/task')))'''";
    assert_eq!(run("", &[("blas", work)], 0).rows[0]["metrics"]["kept"], 1);
}

#[test]
fn an_idle_worker_is_paused_while_another_is_timed() {
    let busy = "parameters.work = '''
(pathlib.Path.home() / 'pid').write_text(str(os.getpid()))
threading.Thread(target=spin, args=[100], daemon=True).start()'''";
    let watcher = "parameters.work = '''
status = pathlib.Path('/proc', (pathlib.Path.home() / 'pid').read_text(), 'status')
while 'stopped' not in status.read_text(): time.sleep(.001)'''";
    // A second dataset gives each worker a second turn within one pass.
    let settings = "run.timeout = '60s'\ndatasets.second.files = ['data.txt']";
    let run = run(settings, &[("a", busy), ("b", watcher)], 0);
    assert_eq!(column(&run.rows, "/status"), ["ok"; 4]);
}

#[test]
fn more_jobs_than_the_cores_allow_are_refused() {
    let bench = Bench::new(Plugins::BuiltIn);
    for settings in [format!("jobs = {}", cores() + 1), "jobs = 2, threads = 'all'".to_owned()] {
        bench.write(&format!("run = {{ {settings} }}"));
        assert_mentions(&bench.start(&["run"]).wait(2).stderr, &["jobs", "core"]);
    }
    assert!(bench.journal().is_empty());
}

#[test]
fn more_threads_than_there_are_cores_are_refused_where_they_would_run() {
    let bench = Bench::new(Plugins::BuiltIn);
    let manifest =
        format!("implementations = {{ few = {{}}, many.run.threads = {} }}", cores() + 1);
    bench.write(&manifest);
    for command in ["run", "plan", "check"] {
        let said = bench.start(&[command]).wait(2).stderr;
        assert_mentions(&said, &["`many`", &format!("may use {}", cores())]);
    }
    assert!(bench.asked("execute").is_empty());
    bench.start(&["run", "-i", "few"]).wait(0);
    bench.start(&["plan", "--slurm"]).wait(0);
    bench.write(&format!("slurm.partition = 'large'\n{manifest}"));
    bench.start(&["check"]).wait(0);
}

#[test]
#[ignore = "needs two cores"]
fn check_counts_the_cores_of_the_machine_and_not_those_of_one_job() {
    let bench = write("run.jobs = 2", &[("a", "parameters.work = 'pass'")]);
    assert_mentions(&bench.start(&["check"]).wait(0).stdout, &["no mistake"]);
}

#[test]
#[ignore = "needs two cores"]
fn jobs_run_side_by_side_on_their_own_cores() {
    let run = run("run = { jobs = 2, repetitions = 2, timeout = '60s' }", &[("a", MEET)], 0);
    let cores = column(&run.rows, "/metrics/cores");
    assert!(cores[0] != cores[1] && cores[0].as_array().unwrap().len() == 1, "{cores:?}");
}

#[test]
#[ignore = "needs two cores"]
fn jobs_give_the_results_of_a_run_in_sequence() {
    let results = |jobs| {
        let manifest = format!(
            "run = {{ jobs = {jobs}, seeds = 2, repetitions = 3 }}
            implementations.a.grid.answer = [-1, 5, 6]
            implementations.spoiler.parameters.execute = 'overwrite'"
        );
        let essence = |row: &Value| {
            let fields = ["implementation", "seed", "repetition", "dataset_digest", "failure"];
            json!([fields.map(|field| &row[field]), row["status"], row["metrics"]])
        };
        Bench::new(Plugins::BuiltIn).run(&manifest, 1).rows.iter().map(essence).collect::<Vec<_>>()
    };
    assert_eq!(results(2), results(1));
}

#[test]
#[ignore = "needs two cores, and `unshare -rn` to hide the other tests' claims on them"]
fn two_runs_take_different_cores() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("bench.py", SOURCE);
    bench.write(&format!(
        "problems.p.evaluator.function = 'bench.py:judge'
        [implementations.a]\nfunction = 'bench.py:solver'\n{MEET}"
    ));
    let both = "$0 run --output-dir other & $0 run && wait $!";
    let mut command = bench.command("unshare");
    command.args(["-rn", "sh", "-c", both, env!("CARGO_BIN_EXE_metewand")]);
    let one = bench.finish(Running::start(&mut command), 0).rows;
    let other = bench.export(&["--output-dir", "other"]);
    assert_ne!(column(&one, "/metrics/cores"), column(&other, "/metrics/cores"));
}
