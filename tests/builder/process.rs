//! Starts the binary, signals it and waits for it.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::NamedTempFile;

use super::Bench;

/// Only a broken host gets this far.
const PATIENCE: Duration = Duration::from_secs(120);

/// Puts the interpreter ahead of any shim, which is slow and may need the real HOME.
static PATH: LazyLock<OsString> = LazyLock::new(|| {
    let script = "import os, sys; print(os.path.dirname(sys.executable), end='')";
    let found =
        Command::new("python3").args(["-c", script]).output().expect("the tests need python3");
    let python = String::from_utf8(found.stdout).unwrap();
    let rest = env::var_os("PATH").unwrap();
    env::join_paths([python.into()].into_iter().chain(env::split_paths(&rest))).unwrap()
});

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(3));
    }
}

impl Bench {
    pub fn start(&self, arguments: &[&str]) -> Running {
        Running::start(self.metewand().args(arguments))
    }

    pub fn metewand(&self) -> Command {
        self.command(env!("CARGO_BIN_EXE_metewand"))
    }

    /// Lets a command find Cargo's toolchain and registry, though its HOME is the test's.
    pub fn with_cargo<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        let is_for_cargo = |name: &str| {
            ["CARGO_HOME", "RUSTUP_HOME"].contains(&name)
                || name.starts_with("SSL_")
                || name.to_lowercase().ends_with("_proxy")
        };
        command.envs(env::vars().filter(|(name, _)| is_for_cargo(name)))
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.dir).env_clear().env("PATH", &*PATH);
        command.env("HOME", self.home()).env("TMPDIR", self.home().join("tmp"));
        command
    }
}

/// Its output goes to files, since a stray descendant could hold a pipe open for ever.
pub struct Running {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

pub struct Output {
    pub stdout: String,
    pub stderr: String,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        command
            .stdin(Stdio::null())
            .stdout(stdout.reopen().unwrap())
            .stderr(stderr.reopen().unwrap());
        Self { child: command.process_group(0).spawn().unwrap(), stdout, stderr }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Signals its whole process group, as a terminal does.
    pub fn signal(&self, signal: Signal) {
        killpg(Pid::from_raw(self.id().try_into().unwrap()), signal).unwrap();
    }

    /// Kills that one process, which leaves it no chance to tidy up.
    pub fn kill(mut self) {
        self.child.kill().unwrap();
    }

    pub fn output(&self) -> Output {
        let read = |file| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
        Output { stdout: read(&self.stdout), stderr: read(&self.stderr) }
    }

    pub fn assert_alive(&mut self) {
        assert_eq!(self.child.try_wait().unwrap(), None, "{}", self.output().stderr);
    }

    #[track_caller]
    pub fn wait(mut self, expected: i32) -> Output {
        wait_until("the command to end", || self.child.try_wait().unwrap().is_some());
        let (status, output) = (self.child.wait().unwrap(), self.output());
        assert_eq!(status.code(), Some(expected), "{status}\n{}{}", output.stderr, output.stdout);
        output
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Output {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
