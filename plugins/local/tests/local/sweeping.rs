//! Nothing that a worker starts outlives it, its handle or the host.

use std::fs;
use std::os::fd::{AsFd, BorrowedFd};
use std::process::Stdio;
use std::time::{Duration, Instant};

use metewand_plugin_api::{Exit, Process, Signal};
use nix::sys::signal::{SIGKILL, kill};
use nix::unistd::Pid;

use crate::worker::*;

/// Leaves an orphan that ignores TERM, in a session of its own and with a child of its own.
/// Prints the ids of those two and of the worker.
const ESCAPE: &str = r#"
    echo $(setsid sh -c 'trap "" TERM; sleep 600 >&- & echo $$ $!; exec sleep 600 >&-' &) $$
"#;

fn ids(descriptor: BorrowedFd) -> Vec<i32> {
    read_until(descriptor, b'\n').split(' ').map(|id| id.parse().unwrap()).collect()
}

fn start_escaping(then: &str) -> (Box<dyn Process>, Vec<i32>) {
    let process = start(script(&format!("{ESCAPE}{then}"))).unwrap();
    let family = ids(process.descriptors().stdout.unwrap());
    assert_eq!(family.len(), 3);
    (process, family)
}

fn running(family: &[i32]) -> usize {
    let stats = family.iter().filter_map(|id| fs::read_to_string(format!("/proc/{id}/stat")).ok());
    stats.filter(|stat| !stat.contains(") Z ")).count()
}

fn wait_until_gone(family: &[i32]) {
    let deadline = Instant::now() + Duration::from_millis(PATIENCE_MS.into());
    while running(family) > 0 {
        assert!(Instant::now() < deadline, "some of {family:?} still run");
        std::thread::yield_now();
    }
}

#[test]
fn a_clean_exit_is_reported_after_the_sweep() {
    let (mut process, family) = start_escaping("exit 0");
    assert_eq!(exit(&mut *process), Exit::Code(0));
    assert_eq!(running(&family), 0);
}

#[test]
fn either_signal_leaves_nothing() {
    for (signal, number) in [(Signal::Terminate, 15), (Signal::Kill, 9)] {
        let (mut process, family) = start_escaping("exec sleep 600");
        assert_eq!(running(&family), 3);
        process.signal(signal).unwrap();
        assert_eq!(exit(&mut *process), Exit::Signal(number));
        assert_eq!(running(&family), 0);
    }
}

#[test]
fn terminate_reaches_the_whole_group() {
    let text = "trap : TERM; sh -c 'echo; exec sleep 600'; exit $?";
    let mut process = start(script(text)).unwrap();
    read_until(process.descriptors().stdout.unwrap(), b'\n');
    process.signal(Signal::Terminate).unwrap();
    assert_eq!(exit(&mut *process), Exit::Code(128 + 15));
}

#[test]
fn dropping_the_handle_leaves_nothing() {
    let (process, family) = start_escaping("exec sleep 600");
    assert_eq!(running(&family), 3);
    drop(process);
    assert_eq!(running(&family), 0);
}

#[test]
fn a_killed_host_leaves_nothing() {
    let Some(mut host) = own_host(&[]) else {
        let mut workers = [(); 2].map(|()| start_escaping("exec sleep 600"));
        let ids: Vec<_> = workers.iter().flat_map(|(_, ids)| ids).map(i32::to_string).collect();
        eprintln!("{}", ids.join(" "));
        panic!("the worker ended first: {:?}", exit(&mut *workers[0].0));
    };
    let mut host = host.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let family = ids(host.stderr.as_ref().unwrap().as_fd());
    assert_eq!(running(&family), 6);
    host.kill().unwrap();
    host.wait().unwrap();
    wait_until_gone(&family);
}

#[test]
fn a_killed_keeper_takes_all_that_was_seen_along_and_is_reported() {
    let text = "setsid sleep 600 & echo $PPID $$ $!; exec sleep 600";
    let mut process = start(script(text)).unwrap();
    let family = ids(process.descriptors().stdout.unwrap());
    process.usage(&Default::default()).unwrap();
    kill(Pid::from_raw(family[0]), SIGKILL).unwrap();
    assert_eq!(exit(&mut *process), Exit::Signal(9));
    wait_until_gone(&family);
}
