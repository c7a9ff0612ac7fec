//! Starts shell scripts as workers, and waits for what they do.

use std::os::fd::BorrowedFd;
use std::process::Command;

use metewand_plugin_api::{Exit, Launch, Library, Process, Result, Role, Setup};
use nix::poll::{PollFd, PollFlags, poll};

pub const PATIENCE_MS: u16 = 60_000;

pub fn command(words: &[&str]) -> Launch {
    let words = words.iter().map(|&word| word.to_owned()).collect();
    Launch {
        environment: [("PATH".into(), "/usr/bin:/bin".into())].into(),
        ..Launch::new(Role::Implementation, words, "/".into())
    }
}

pub fn script(text: &str) -> Launch {
    command(&["sh", "-c", text])
}

pub fn start(launch: Launch) -> Result<Box<dyn Process>> {
    let setup = Setup::new(launch.role, "/".into());
    Library::from(metewand_plugin_local::catalog()).launcher("local", &setup)?.launch(launch)
}

fn wait_for(descriptor: BorrowedFd) {
    assert_eq!(poll(&mut [PollFd::new(descriptor, PollFlags::POLLIN)], PATIENCE_MS), Ok(1));
}

pub fn exit(process: &mut dyn Process) -> Exit {
    wait_for(process.descriptors().exit);
    process.reap().unwrap().unwrap()
}

/// The text up to the byte `end`, or up to the end of the stream.
pub fn read_until(descriptor: BorrowedFd, end: u8) -> String {
    let (mut text, mut byte) = (Vec::new(), [0]);
    loop {
        wait_for(descriptor);
        if nix::unistd::read(descriptor, &mut byte).unwrap() == 0 || byte == [end] {
            return String::from_utf8(text).unwrap();
        }
        text.extend(byte);
    }
}

/// The standard output of a worker that succeeds.
pub fn output(launch: Launch) -> String {
    let mut process = start(launch).unwrap();
    let text = read_until(process.descriptors().stdout.unwrap(), 0);
    assert_eq!(exit(&mut *process), Exit::Code(0));
    text
}

const INSIDE: &str = "METEWAND_TEST_OWN_HOST";

/// For a test that changes or kills its host: the command that runs the calling test again in a
/// process of its own, under `env` with `options`. None inside that process.
pub fn own_host(options: &[&str]) -> Option<Command> {
    let mut host = Command::new("env");
    host.args(options).arg(std::env::current_exe().unwrap()).env(INSIDE, "1");
    host.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]);
    std::env::var_os(INSIDE).is_none().then_some(host)
}

pub fn assert_passes(mut host: Command) {
    let output = host.output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{output:?}");
}
