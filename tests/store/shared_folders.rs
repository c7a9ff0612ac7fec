//! An output directory that several hosts use, whose locks do not reach from one to another.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use crate::builder::{
    Bench, Plugins, Running, assert_has, assert_mentions, column, files_below, wait_until,
};

const WAITS_IN_THE_SECOND: &str = "run = { repetitions = 3, reuse_workers = false }
    implementations.solver.parameters.execute = ['', 'wait']";

/// A FUSE mount of the folder `disk`, with locks and caches of its own, as another host has.
struct Mount(PathBuf);

impl Mount {
    fn new(bench: &Bench, name: &str) -> Self {
        let [disk, mount] = ["disk", name].map(|name| bench.dir.join(name));
        [&disk, &mount].into_iter().for_each(|dir| fs::create_dir_all(dir).unwrap());
        Running::start(bench.command("bindfs").args([&disk, &mount])).wait(0);
        Self(mount)
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        let _ = Command::new("fusermount").arg("-uz").arg(&self.0).status();
    }
}

#[test]
#[ignore = "needs bindfs, and the right to mount with FUSE"]
fn another_host_may_read_during_a_run_but_not_write() {
    for (ours, theirs) in [("a/out", "b/out"), ("disk/out", "b/out"), ("a/out", "disk/out")] {
        let bench = Bench::new(Plugins::BuiltIn);
        let _mounts = ["a", "b"].map(|name| Mount::new(&bench, name));
        bench.write(WAITS_IN_THE_SECOND);
        let run = bench.start(&["run", "--output-dir", ours]);
        wait_until("the second attempt", || bench.asked("execute").len() == 2);

        let files = files_below(&bench.dir.join("disk"));
        let status = bench.json(&["status", "--output-dir", theirs]);
        assert_eq!(status["state"], "running");
        assert_has(&status["counts"], json!({"planned": 3, "ok": 1}));
        for command in [&["run"][..], &["clean"], &["check"], &["merge", theirs]] {
            let dir = if command.len() == 1 { theirs } else { "merged" };
            let status = if command.len() == 1 { 3 } else { 0 };
            let output = bench.start(&[command, &["--output-dir", dir]].concat()).wait(status);
            assert_eq!(output.stderr.contains("another run"), status == 3);
        }
        let refusal = bench.start(&["merge", "merged", "--output-dir", theirs]).wait(3);
        assert_mentions(&refusal.stderr, &["another run"]);
        assert_eq!(files_below(&bench.dir.join("disk")), files);

        bench.release();
        run.wait(0);
        assert_eq!(column(&bench.export(&["--output-dir", ours]), "/status"), ["ok"; 3]);
    }
}

#[test]
#[ignore = "needs bindfs, and the right to mount with FUSE"]
fn another_host_reads_only_true_rows_of_a_fast_run() {
    let bench = Bench::new(Plugins::BuiltIn);
    let _mounts = ["a", "b"].map(|name| Mount::new(&bench, name));
    // The write-ahead log starts over on the way.
    bench.write("run.repetitions = 1000");
    let run = bench.start(&["run", "--output-dir", "a/out"]);
    let mut seen = std::collections::HashSet::new();
    wait_until("all rows", || {
        let output = bench.metewand().args(["export", "--output-dir", "b/out"]).output().unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() || complaint.contains("no results"), "{complaint}");
        let rows = String::from_utf8(output.stdout).unwrap();
        seen.extend(rows.lines().map(str::to_owned));
        rows.lines().count() == 1000
    });
    run.wait(0);
    let rows = bench.start(&["export", "--output-dir", "a/out"]).wait(0).stdout;
    assert_eq!(seen, rows.lines().map(str::to_owned).collect());
}

#[test]
#[ignore = "needs bindfs, and the right to mount with FUSE"]
fn a_run_that_was_killed_on_a_shared_folder_is_resumed() {
    let bench = Bench::new(Plugins::BuiltIn);
    let _mounts = ["a", "b"].map(|name| Mount::new(&bench, name));
    bench.write(WAITS_IN_THE_SECOND);
    let run = bench.start(&["run", "--output-dir", "a/out"]);
    wait_until("the second attempt", || bench.asked("execute").len() == 2);
    run.kill();
    assert_eq!(bench.json(&["status", "--output-dir", "b/out"])["state"], "interrupted");
    let before = bench.export(&["--output-dir", "b/out"]);
    bench.release();
    bench.start(&["run", "--output-dir", "b/out"]).wait(0);
    let rows = bench.export(&["--output-dir", "b/out"]);
    assert_eq!((rows.len(), &rows[..1]), (3, &before[..]));
}

#[test]
#[ignore = "needs bindfs, the right to mount with FUSE, and `unshare -rpf`"]
fn a_container_with_the_name_of_the_host_may_not_write_during_a_run() {
    let bench = Bench::new(Plugins::BuiltIn);
    let _mounts = ["a", "b"].map(|name| Mount::new(&bench, name));
    bench.write(WAITS_IN_THE_SECOND);
    let run = bench.start(&["run", "--output-dir", "a/out"]);
    wait_until("the second attempt", || bench.asked("execute").len() == 2);
    let in_container = |command, dir| {
        let arguments = ["-rpf", env!("CARGO_BIN_EXE_metewand"), command, "--output-dir", dir];
        Running::start(bench.command("unshare").args(arguments))
    };
    for dir in ["b/out", "disk/out"] {
        assert_mentions(&in_container("clean", dir).wait(3).stderr, &["another run"]);
        assert_mentions(&in_container("status", dir).wait(0).stdout, &["running"]);
        assert!(bench.dir.join("disk/out/metewand.sqlite-wal").exists());
    }
    bench.release();
    run.wait(0);
}

#[test]
fn the_marker_of_a_writer_on_another_host_keeps_writers_out_and_its_log_in_place() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.run_until(WAITS_IN_THE_SECOND, "execute", 2).kill();
    let marker = ".metewand/metewand.lock.unknown.1.node7.example";
    bench.file(marker, "");
    let log = || fs::read(bench.dir.join(".metewand/metewand.sqlite-wal")).unwrap();
    let before = log();

    assert_eq!(bench.json(&["status"])["state"], "running");
    assert_eq!(bench.export(&[]).len(), 1);
    for command in ["run", "clean"] {
        assert_mentions(&bench.start(&[command]).wait(3).stderr, &["on node7.example", marker]);
    }
    assert_eq!(log(), before);

    fs::remove_file(bench.dir.join(marker)).unwrap();
    bench.release();
    assert_eq!(bench.finish(bench.start(&["run"]), 0).rows.len(), 3);
}

#[test]
#[ignore = "needs cc"]
fn a_run_needs_no_locks_from_the_file_system() {
    let bench = Bench::new(Plugins::BuiltIn);
    // What Lustre answers under `noflock`.
    bench.file(
        "noflock.c",
        "#define _GNU_SOURCE
        #include <errno.h>
        #include <linux/fcntl.h>
        #include <sys/syscall.h>
        long syscall(long, ...);
        int fcntl(int file, int command, long argument) {
            if (command == F_SETLK || command == F_GETLK) return errno = ENOSYS, -1;
            return syscall(SYS_fcntl, file, command, argument);
        }
        int fcntl64(int file, int command, long argument) { return fcntl(file, command, argument); }",
    );
    let compile = ["-shared", "-fPIC", "-o", "noflock.so", "noflock.c"];
    Running::start(bench.command("cc").args(compile)).wait(0);
    bench.write("");
    // The library's path may have no space in it.
    let mut run = bench.metewand();
    run.arg("run").env("LD_PRELOAD", "./noflock.so");
    assert_eq!(column(&bench.finish(Running::start(&mut run), 0).rows, "/status"), ["ok"]);
}
