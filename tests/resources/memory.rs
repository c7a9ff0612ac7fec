//! A peak of memory is the attempt's own, and idle workers hold little.

use super::{MB, figures, run};
use crate::builder::{Run, column, number};

fn processes(run: &Run, name: &str) -> usize {
    let numbers = run.of(name).into_iter().map(|row| number(&row["process"]));
    numbers.collect::<std::collections::HashSet<_>>().len()
}

#[test]
fn processes_that_hold_memory_together_for_a_moment_are_added_up() {
    let work = "parameters.work = '''
import multiprocessing
barrier = multiprocessing.Barrier(3)
in_children(3, lambda: (touch(100), barrier.wait(), time.sleep(.1), barrier.wait()))'''";
    let run = run("run = { repetitions = 6, reuse_workers = false }", &[("three", work)], 0);
    let peaks = figures(&run, "three", "peak_memory_bytes", MB);
    assert!(peaks.iter().all(|peak| (290..340).contains(peak)), "{peaks:?}");
}

#[test]
fn idle_workers_hold_no_more_than_a_slurm_task_asks_for() {
    // A warm-up's memory is meant to stay, so only the lack of room ends these processes.
    let work = "parameters.work = '''
if 'held' not in globals(): held = touch(300)
(pathlib.Path.home() / f'{os.getpid()}.here').touch()
kept[:] = [sum(os.path.exists(f'/proc/{it.stem}') for it in pathlib.Path.home().glob('*.here'))]'''";
    let settings = "run = { memory = '400MiB', warmup = 1, repetitions = 40 }";
    let run = run(settings, &[("a", work), ("b", work), ("c", work)], 0);
    let alive = column(&run.rows, "/metrics/kept");
    assert_eq!(alive.iter().map(number).max(), Some(2));
    assert!(processes(&run, "a") <= 11, "each attempt had a process of its own");
}
