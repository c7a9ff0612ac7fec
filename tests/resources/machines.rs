//! Runs on other machines than this one, as far as mounts over `/proc` and `/sys` can feign them.

use serde_json::json;

use super::{MB, figures, write};
use crate::builder::{Bench, Running, assert_mentions, column, text};

/// Starts `metewand` after the shell commands `feign`, in a mount namespace of their own.
fn start_after(bench: &Bench, feign: &str, arguments: &str) -> Running {
    let script =
        format!("set -e; put() {{ mkdir -p ${{1%/*}}; echo $2 > $1; }}\n{feign}\nexec {arguments}");
    let script = script.replace("metewand", "\"$0\"");
    let mut command = bench.command("unshare");
    Running::start(command.args(["-rm", "sh", "-c", &script, env!("CARGO_BIN_EXE_metewand")]))
}

#[test]
#[ignore = "needs `unshare -rm`"]
fn cpu_time_and_the_memory_limit_do_not_depend_on_the_last_process_id_in_loadavg() {
    for last in [0, 765] {
        let bench = write(
            "run.memory = '100MiB'",
            &[
                ("spins", "parameters.work = 'in_children(1, lambda: spin(.2)); touch(50)'"),
                (
                    "greedy",
                    "parameters.work = 'in_children(1, lambda: (touch(200), time.sleep(30)))'",
                ),
            ],
        );
        let feign =
            format!("put ./load '0.00 0.00 0.00 0/0 {last}'; mount --bind load /proc/loadavg");
        let run = bench.finish(start_after(&bench, &feign, "metewand run"), 1);
        assert!(figures(&run, "spins", "cpu_time_ns", 1_000_000)[0] >= 180);
        assert!(figures(&run, "spins", "peak_memory_bytes", MB)[0] >= 50);
        assert_eq!(run.of("greedy")[0]["failure"], "memory_limit");
    }
}

#[test]
#[ignore = "needs cores 0 and 1, and `unshare -rm`"]
fn rivals_get_the_same_kind_of_core_and_the_faster_first() {
    // Core 1 is the slower. Among equals it would come first, as core 0 takes most interrupts.
    let intel = "put cpu_core/cpus 0; put cpu_atom/cpus 1";
    let arm = "put system/cpu/cpu0/cpu_capacity 1024; put system/cpu/cpu1/cpu_capacity 446";
    for kinds in [intel, arm] {
        let feign = format!(
            "mount -t tmpfs none /sys/devices; (cd /sys/devices; put system/cpu/online 0-1; {kinds})"
        );
        let both = "parameters.work = 'pass'\nrun.threads = 2";
        let bench = write("", &[("one", "parameters.work = 'pass'"), ("both", both)]);
        let on = |cores, arguments| {
            start_after(&bench, &feign, &format!("taskset -c {cores} metewand run {arguments}"))
        };
        let fast = bench.finish(on("0,1", ""), 0);
        let cores = |name| column(&fast.of(name), "/metrics/cores");
        assert_eq!([cores("one"), cores("both")], [[json!([0])], [json!([0, 1])]]);
        assert!(!text(&fast.rows[0]["machine"]).contains("efficiency"));

        let slow = bench.finish(on("1", "-i one --output-dir slow"), 0);
        assert_mentions(&slow.output.stderr, &["measured 1"]);
        let rows = bench.export(&["--output-dir", "slow"]);
        assert_mentions(text(&rows[0]["machine"]), &["efficiency cores"]);

        assert_mentions(&on("0,1", "-i one --set run.jobs=2").wait(2).stderr, &["2 jobs", "kind"]);
    }
}

#[test]
#[ignore = "needs two cores, and `unshare -rm`"]
fn more_threads_than_an_affinity_mask_or_a_cpu_quota_allows_are_refused() {
    let in_group = |group, files| {
        format!(
            "put ./group {group}; mount --bind group /proc/$$/cgroup
            mount -t tmpfs none /sys/fs/cgroup; (cd /sys/fs/cgroup; {files})"
        )
    };
    let v1 = "put cpu/job/cpu.cfs_quota_us 150000; put cpu/job/cpu.cfs_period_us 100000";
    let v2 = "put job/cgroup.controllers cpu; put ./cgroup.controllers cpu; put ./cpu.max '100000 100000'";
    let bench = write("run.threads = 2", &[("a", "parameters.work = 'pass'")]);
    for limit in
        ["taskset -cp 0 $$".to_owned(), in_group("1:cpu:/job", v1), in_group("0::/job", v2)]
    {
        for command in ["metewand run", "metewand check"] {
            let said = start_after(&bench, &limit, command).wait(2).stderr;
            assert_mentions(&said, &["threads = 2", "may use 1"]);
        }
    }
    start_after(&bench, "", "metewand run").wait(0);
}
