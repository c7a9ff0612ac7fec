//! A peak of memory is the attempt's own, and idle workers hold little.

use super::{MB, figures, run};
use crate::builder::{Run, column, number, text};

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
fn a_small_configuration_has_the_same_peak_beside_a_large_one_as_alone() {
    // The sleep keeps first and later calls alike, so that one process may serve the whole grid.
    let grid = |works: &[&str]| {
        let works: Vec<_> = works.iter().map(|work| format!("'{work}; time.sleep(.2)'")).collect();
        format!("grid.work = [{}]", works.join(", "))
    };
    let implementations = [
        ("alone", grid(&["touch(1)"])),
        ("frees", grid(&["touch(25)", "touch(1)"])),
        ("keeps", grid(&["held = touch(25)", "touch(1)"])),
    ];
    for warmup in [0, 2] {
        let settings = format!("run = {{ repetitions = 2, warmup = {warmup} }}");
        let skipped = usize::from(warmup > 0);
        let chosen = implementations.each_ref().map(|(name, keys)| (*name, keys.as_str()));
        // What a first warm-up call keeps is meant to stay.
        let run = run(&settings, &chosen[..chosen.len() - skipped], 0);
        let alone = figures(&run, "alone", "peak_memory_bytes", MB)[0];
        for row in &run.rows {
            let is_small = text(&row["implementation_parameters"]["work"]).starts_with("touch(1)");
            assert!(!is_small || number(&row["peak_memory_bytes"]) / MB <= alone + 3, "{row:#}");
        }
        if warmup > 0 {
            assert_eq!(processes(&run, "frees"), 2, "memory that was free cost a process");
        }
    }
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
