//! What a worker finds when it starts, and how its exit is reported.

use std::fs::{self, File};
use std::io::{Write, pipe};
use std::os::fd::AsFd;

use metewand_plugin_api::{Exit, Launch, Signal};
use nix::errno::Errno;
use nix::sched::{CpuSet, sched_getaffinity};
use nix::unistd::{Pid, dup, read};

use crate::worker::*;

fn status_field(launch: Launch, name: &str) -> String {
    let command = ["grep", name, "/proc/self/status"].map(String::from).into();
    output(Launch { command, ..launch }).split_whitespace().nth(1).unwrap().to_owned()
}

#[test]
fn the_environment_is_only_what_was_given() {
    let mut launch = command(&["env"]);
    launch.attachment.variables.insert("ATTACHED".into(), "yes".into());
    assert_eq!(output(launch), "ATTACHED=yes\nPATH=/usr/bin:/bin\n");
}

#[test]
fn it_starts_in_its_folder_with_no_input() {
    let launch = Launch { working_dir: "/usr".into(), ..script("pwd; readlink /proc/self/fd/0") };
    assert_eq!(output(launch), "/usr\n/dev/null\n");
}

#[test]
fn worker_and_keeper_each_lead_a_group() {
    let stats = output(script("cat /proc/$$/stat /proc/$PPID/stat"));
    let rows: Vec<Vec<_>> = stats.lines().map(|line| line.split(' ').collect()).collect();
    assert_eq!(rows[0][0], rows[0][4]);
    assert_eq!(rows[1][0], rows[1][4]);
    assert_eq!(rows[1][1], "(mw-keeper)");
}

#[test]
fn only_attached_descriptors_are_inherited() {
    let null = File::open("/dev/null").unwrap();
    let _inheritable = dup(&null).unwrap();
    let mut launch = command(&["ls", "/proc/self/fd"]);
    launch.attachment.descriptors.push((7, null.into()));
    // 3 is the folder that `ls` reads.
    assert_eq!(output(launch), "0\n1\n2\n3\n7\n");
}

#[test]
fn attached_descriptors_may_replace_standard_input_and_output() {
    let ((input, mut requests), (replies, output)) = (pipe().unwrap(), pipe().unwrap());
    let mut launch = command(&["cat"]);
    launch.attachment.descriptors = vec![(0, input.into()), (1, output.into())];
    let _process = start(launch).unwrap();
    requests.write_all(b"echo").unwrap();
    drop(requests);
    assert_eq!(read_until(replies.as_fd(), 0), "echo");
}

#[test]
fn the_hosts_signal_settings_reach_neither_worker_nor_keeper() {
    if let Some(host) = own_host(&["--ignore-signal=HUP,CHLD,RTMAX", "--block-signal=USR1"]) {
        return assert_passes(host);
    }
    // The C library keeps signals 32 and 33 to itself.
    let reserved = 0b11 << 31;
    for name in ["SigIgn", "SigBlk"] {
        let mask = u64::from_str_radix(&status_field(command(&[]), name), 16).unwrap();
        assert_eq!(mask & !reserved, 0, "{name}");
    }
}

#[test]
fn it_runs_on_the_given_cores() {
    let allowed = sched_getaffinity(Pid::from_raw(0)).unwrap();
    let core = (0..CpuSet::count()).rfind(|&core| allowed.is_set(core).unwrap()).unwrap();
    let launch = Launch { cpus: vec![core], ..command(&[]) };
    assert_eq!(status_field(launch, "Cpus_allowed_list"), core.to_string());
}

#[test]
fn logs_are_separate_and_never_block() {
    let process = start(script("echo complaint >&2; exec sleep 600")).unwrap();
    let logs = process.descriptors();
    assert_eq!(read_until(logs.stderr.unwrap(), b'\n'), "complaint");
    for log in [logs.stdout, logs.stderr] {
        assert_eq!(read(log.unwrap(), &mut [0]), Err(Errno::EAGAIN));
    }
}

#[test]
fn codes_and_signals_are_told_apart() {
    for (text, expected) in [("exit 9", Exit::Code(9)), ("kill -9 $$", Exit::Signal(9))] {
        let mut process = start(script(text)).unwrap();
        assert_eq!(exit(&mut *process), expected);
        process.signal(Signal::Kill).unwrap();
        assert_eq!(process.reap().unwrap(), Some(expected));
    }
}

#[test]
fn it_outlives_the_thread_that_launched_it() {
    let launching = || (start(script("exec sleep 600")), fs::canonicalize("/proc/thread-self"));
    let (process, thread) = std::thread::spawn(launching).join().unwrap();
    let (mut process, thread) = (process.unwrap(), thread.unwrap());
    while thread.exists() {
        std::thread::yield_now();
    }
    assert_eq!(process.reap().unwrap(), None);
    process.signal(Signal::Terminate).unwrap();
    assert_eq!(exit(&mut *process), Exit::Signal(15));
}
