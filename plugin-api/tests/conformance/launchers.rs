use std::io::{self, PipeReader};
use std::os::fd::AsFd;

use metewand_plugin_api::*;

use crate::{Flaw, Flawed, assert_caught, flawed};

const FLAWS: &[Flaw] = &[
    ("no environment", "pass on the environment", "found"),
    ("no variables", "pass on the environment", "found"),
    ("inherits", "keep the host's environment", "found"),
    ("elsewhere", "start the worker in its working folder", "found"),
    ("detached", "attach descriptors 3 and 4", "found"),
    ("detached", "attach standard input and output", "found"),
    ("no log", "give both logs", "`stderr` is None"),
    ("blocking log", "give both logs", "`stdout` blocks"),
    ("swapped logs", "give both logs", "the worker's line on `stdout`"),
    ("always zero", "report the exit status", "expected Code(7), found Code(0)"),
    ("reaps early", "answer at once", "expected None"),
    ("reap waits", "answer at once", "no call may wait"),
    ("late signal", "accept signals after the exit", "no such process"),
    ("leaks", "leave nothing after the worker's exit", "descendants"),
    ("leaks", "leave nothing after Terminate", "descendants"),
    ("leaks", "leave nothing after Kill", "descendants"),
    ("leaks", "leave nothing after a drop", "descendants"),
    ("gentle", "leave nothing after Kill", "`exit`"),
];

#[test]
fn each_flaw_of_a_launcher_is_caught() {
    assert_caught(Kind::Launcher, || Catalog::new("1").launcher("flawed", flawed), FLAWS);
}

impl Launcher for Flawed {
    fn launch(&self, mut launch: Launch) -> Result<Box<dyn Process>> {
        match self.flaw.as_str() {
            "no environment" => launch.environment.clear(),
            "no variables" => launch.attachment.variables.clear(),
            "inherits" => launch.environment.extend(std::env::vars()),
            "elsewhere" => launch.working_dir = "/".into(),
            "detached" => launch.attachment.descriptors.clear(),
            "leaks" => start_outside_the_keeper(&mut launch)?,
            _ => {}
        }
        let (flaw, blocking) = (self.flaw.clone(), io::pipe()?.0);
        Ok(Box::new(Handle { flaw, blocking, inner: local::spawn(launch)? }))
    }
}

/// Leaves a process that no sweep reaches. It holds the replies open until the requests end.
fn start_outside_the_keeper(launch: &mut Launch) -> io::Result<()> {
    let [(_, requests), (_, replies)] = &launch.attachment.descriptors[..] else { panic!() };
    // Only the scripts that leave an orphan get no request, which this process could steal.
    if launch.command.concat().contains("setsid") {
        let mut stray = std::process::Command::new("sh");
        stray.args(["-c", "read x"]).stdin(requests.try_clone()?).stdout(replies.try_clone()?);
        let mut stray = stray.spawn()?;
        std::thread::spawn(move || stray.wait());
    }
    Ok(())
}

struct Handle {
    flaw: String,
    blocking: PipeReader,
    inner: Box<dyn Process>,
}

impl Process for Handle {
    fn descriptors(&self) -> ProcessDescriptors<'_> {
        let lent = self.inner.descriptors();
        match self.flaw.as_str() {
            "no log" => ProcessDescriptors { stderr: None, ..lent },
            "blocking log" => ProcessDescriptors { stdout: Some(self.blocking.as_fd()), ..lent },
            "swapped logs" => {
                ProcessDescriptors { stdout: lent.stderr, stderr: lent.stdout, ..lent }
            }
            _ => lent,
        }
    }

    fn signal(&mut self, signal: Signal) -> Result<()> {
        match self.flaw.as_str() {
            "gentle" => self.inner.signal(Signal::Terminate),
            "late signal" if self.inner.reap()?.is_some() => Err(Error::new("no such process")),
            _ => self.inner.signal(signal),
        }
    }

    fn reap(&mut self) -> Result<Option<Exit>> {
        match (self.flaw.as_str(), self.inner.reap()?) {
            ("always zero", Some(_)) | ("reaps early", None) => Ok(Some(Exit::Code(0))),
            ("reap waits", None) => loop {
                std::thread::park();
            },
            (_, exit) => Ok(exit),
        }
    }
}
