//! No panic in a plugin reaches the host, which it would abort.

use std::io::{Stdin, stdin};
use std::os::fd::AsFd;

use metewand_plugin_api::*;

/// Panics when it is dropped, and in the call that it names.
struct Fragile(String, Stdin);

impl Fragile {
    fn new(setup: &Setup) -> Result<Self> {
        Ok(Self(setup.benchmark_dir.display().to_string(), stdin()))
    }

    fn enter(&self, call: &str) {
        assert!(self.0 != call, "in {call}");
    }

    fn offspring(&self, call: &str) -> Box<Self> {
        self.enter(call);
        Box::new(Self(self.0.clone(), stdin()))
    }
}

impl Drop for Fragile {
    fn drop(&mut self) {
        panic!("in drop");
    }
}

impl Launcher for Fragile {
    fn launch(&self, _: Launch) -> Result<Box<dyn Process>> {
        Ok(self.offspring("launch"))
    }
}

impl Process for Fragile {
    fn descriptors(&self) -> ProcessDescriptors<'_> {
        self.enter("descriptors");
        ProcessDescriptors { exit: self.1.as_fd(), stdout: None, stderr: None }
    }

    fn signal(&mut self, _: Signal) -> Result<()> {
        panic!("in signal")
    }

    fn reap(&mut self) -> Result<Option<Exit>> {
        panic!("in reap")
    }

    fn usage(&mut self, _: &UsageQuery) -> Result<Usage> {
        panic!("in usage")
    }
}

impl Transport for Fragile {
    fn open(&self) -> Result<(Box<dyn Channel>, Attachment)> {
        Ok((self.offspring("open"), Attachment::default()))
    }
}

impl Channel for Fragile {
    fn descriptors(&self) -> ChannelDescriptors<'_> {
        self.enter("descriptors");
        ChannelDescriptors { reply: self.1.as_fd(), request: self.1.as_fd() }
    }

    fn send(&mut self, _: &[u8]) -> Result<usize> {
        panic!("in send")
    }

    fn receive(&mut self) -> Result<Received> {
        panic!("in receive")
    }
}

impl Validator for Fragile {
    fn validate(&self, _: &Subject) -> Result<Vec<Finding>> {
        panic!("in validate")
    }

    fn has_checks(&self) -> bool {
        panic!("in has_checks")
    }
}

fn library() -> Library {
    Catalog::new("1")
        .launcher("fragile", Fragile::new)
        .transport("fragile", Fragile::new)
        .validator("fragile", Fragile::new)
        .validator::<Fragile>("unmade", |_| panic!("in setup"))
        .into()
}

fn failing_in(call: &str) -> Setup {
    Setup::new(Role::Implementation, call.into())
}

#[track_caller]
fn assert_panicked<T>(result: Result<T>, call: &str) {
    let error = result.err().expect("an error");
    assert!(error.is_panic());
    assert_eq!(error.to_string(), format!("it panicked: in {call}"));
}

#[test]
fn a_launchers_panics_become_errors() {
    let launch = |call| {
        let launcher = library().launcher("fragile", &failing_in(call)).unwrap();
        launcher.launch(Launch::new(Role::Implementation, Vec::new(), "/".into()))
    };
    assert_panicked(launch("launch"), "launch");
    assert_panicked(launch("descriptors"), "descriptors");
    let mut process = launch("").unwrap();
    assert_panicked(process.signal(Signal::Kill), "signal");
    assert_panicked(process.reap(), "reap");
    assert_panicked(process.usage(&UsageQuery::default()), "usage");
}

#[test]
fn a_transports_panics_become_errors() {
    let open = |call| library().transport("fragile", &failing_in(call)).unwrap().open();
    assert_panicked(open("open"), "open");
    assert_panicked(open("descriptors"), "descriptors");
    let (mut channel, _) = open("").unwrap();
    assert_panicked(channel.send(b"\n"), "send");
    assert_panicked(channel.receive(), "receive");
}

#[test]
fn a_validators_panics_become_errors() {
    assert_panicked(library().validator("unmade", &failing_in("")), "setup");
    let validator = library().validator("fragile", &failing_in("")).unwrap();
    assert!(validator.has_checks());
    let subject = Subject { directory: "/".into(), manifest: "m".into(), document: ().into() };
    assert_panicked(validator.validate(&subject), "validate");
}
