//! However a run ends, the next goes on from there.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::Duration;
use std::{fs, io, thread};

use nix::sys::signal::Signal;
use sha2::{Digest, Sha256};

use crate::builder::{Bench, Plugins, assert_mentions, column, text, wait_until};

const SEED: u8 = 1;

#[test]
fn a_hundred_kills_lose_nothing_and_leave_nothing() {
    let bench = Bench::new(Plugins::BuiltIn);
    let manifest = |repetitions| {
        format!(
            "run.repetitions = {repetitions}
            datasets.numbers.grid.n = [1, 2]
            implementations.kept = {{}}
            implementations.replaced.parameters = {{ reset = 'decline', execute = 'leave_child' }}"
        )
    };
    // More than the killed runs can finish. The last run asks only for as many as they reached.
    bench.write(&manifest(10_000));
    let journal_size = || fs::metadata(bench.home().join("journal.jsonl")).map_or(0, |it| it.len());
    let mut reported = BTreeSet::new();
    for kill in 0..100 {
        let (random, before) = (Sha256::digest([SEED, kill]), journal_size());
        let mut running = bench.start(&["run"]);
        // Some runs die as they start up, and the others once their workers have got somewhere.
        if random[0] % 3 > 0 {
            wait_until("requests", || {
                running.assert_alive();
                journal_size() > before + 40 * u64::from(random[1])
            });
        }
        thread::sleep(Duration::from_micros(200 * u64::from(random[2])));
        if random[3] % 4 == 0 && journal_size() > before {
            let rows = bench.export(&[]);
            reported.extend(rows.iter().map(|row| text(&row["attempt_id"]).to_owned()));
        }
        running.assert_alive();
        running.kill();
    }
    wait_until("the workers to end", || !bench.has_live_worker());

    let reached = column(&bench.export(&[]), "/repetition");
    let repetitions = reached.iter().filter_map(|each| each.as_u64()).max().unwrap() as usize + 1;
    let rows = bench.run(&manifest(repetitions), 0).rows;
    assert_eq!(column(&rows, "/status"), vec!["ok"; 4 * repetitions]);
    let places = rows.iter().map(|row| {
        ["dataset_parameters", "implementation", "repetition"].map(|field| row[field].to_string())
    });
    assert_eq!(places.collect::<BTreeSet<_>>().len(), rows.len());
    let kept = rows.iter().map(|row| text(&row["attempt_id"]).to_owned()).collect();
    assert!(!reported.is_empty() && reported.is_subset(&kept));
    let left: Vec<_> = fs::read_dir(bench.home().join("tmp")).unwrap().collect();
    assert!(left.is_empty(), "{left:?}");
}

#[test]
fn after_ctrl_c_only_the_rest_is_measured_even_of_a_fresh_run() {
    for reuse in [true, false] {
        let bench = Bench::new(Plugins::BuiltIn);
        bench.write(&format!(
            "run = {{ repetitions = 5, reuse_workers = false, reuse = {reuse} }}
            implementations.a.parameters.execute = ['', '', 'hang', '', '', '', '', '', 'hang']",
        ));
        for (arguments, stuck_at) in [(&["run"][..], 3), (&["run", "--fresh"], 9)] {
            let running = bench.start(arguments);
            wait_until("the third attempt", || bench.asked("execute").len() == stuck_at);
            running.signal(Signal::SIGINT);
            assert_eq!(bench.finish(running, 130).rows.len(), 2);
            assert_eq!(bench.measured(), "a a a");
        }
    }
}

#[test]
fn closed_output_and_a_lost_terminal_lose_nothing() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.write("run = { repetitions = 3, reuse_workers = false }");
    let closed = || Stdio::from(io::pipe().unwrap().1);
    let status = bench.metewand().arg("run").stdout(closed()).stderr(closed()).status().unwrap();
    assert_eq!((status.code(), bench.export(&[]).len()), (Some(0), 3));

    let running = bench.run_until("implementations.a.parameters.execute = 'wait'", "execute", 4);
    running.signal(Signal::SIGHUP);
    bench.release();
    assert_eq!(column(&bench.finish(running, 0).rows, "/status"), ["ok"]);
}

#[test]
fn time_spent_suspended_is_no_timeout() {
    let bench = Bench::new(Plugins::BuiltIn);
    let manifest = "run = { timeout = '2s', reuse_workers = false }
        implementations.a.parameters.execute = 'wait'";
    let running = bench.run_until(manifest, "execute", 1);
    running.signal(Signal::SIGSTOP);
    let stopped = std::time::Instant::now();
    wait_until("the limit to pass", || stopped.elapsed() > Duration::from_secs(2));
    bench.release();
    running.signal(Signal::SIGCONT);
    let run = bench.finish(running, 0);
    assert_mentions(&run.output.stderr, &["suspended"]);
    assert_eq!((run.rows.len(), bench.asked("execute").len()), (1, 2));
}

#[test]
fn a_copy_of_a_store_leaves_the_originals_scratch_folder_alone() {
    let bench = Bench::new(Plugins::BuiltIn);
    let running = bench.run_until("implementations.a.parameters.execute = ['wait']", "execute", 1);
    assert!(bench.command("cp").args(["-r", ".metewand", "copy"]).status().unwrap().success());
    bench.start(&["run", "--output-dir", "copy"]).wait(0);
    bench.release();
    assert_eq!(column(&bench.finish(running, 0).rows, "/status"), ["ok"]);
}
