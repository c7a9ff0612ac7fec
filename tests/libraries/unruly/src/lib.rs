//! One library with plugins of every kind, most of which misbehave.

#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicUsize, Ordering};

use metewand_plugin_api::{
    Attachment, Catalog, Channel, ChannelDescriptors, Exit, Finding, Launch, Launcher, Process,
    ProcessDescriptors, Received, Result, Signal, Subject, Transport, Validator, local, pipes,
};

fn catalog() -> Catalog {
    Catalog::new("7.8.9")
        .launcher("plain", |_| Ok(Plain))
        .launcher("unmetered", |_| Ok(Unmetered))
        .launcher("panicking", |_| Ok(Panicking))
        .launcher("stillborn", |_| -> Result<Plain> { panic!("trouble in setup") })
        .transport("panicking", |_| Ok(Panicking))
        .validator("panicking", |_| Ok(ThirdCall::does(|| panic!("trouble in validate"))))
        .validator("aborting", |_| Ok(ThirdCall::does(|| std::process::abort())))
}

metewand_plugin_api::export!(catalog);

struct Plain;

impl Launcher for Plain {
    fn launch(&self, launch: Launch) -> Result<Box<dyn Process>> {
        local::spawn(launch)
    }
}

/// Reports no usage, as where `/proc` tells too little.
struct Unmetered;

impl Launcher for Unmetered {
    fn launch(&self, launch: Launch) -> Result<Box<dyn Process>> {
        Ok(Box::new(WithoutUsage(local::spawn(launch)?)))
    }
}

struct WithoutUsage(Box<dyn Process>);

impl Process for WithoutUsage {
    fn descriptors(&self) -> ProcessDescriptors<'_> {
        self.0.descriptors()
    }

    fn signal(&mut self, signal: Signal) -> Result<()> {
        self.0.signal(signal)
    }

    fn reap(&mut self) -> Result<Option<Exit>> {
        self.0.reap()
    }
}

struct Panicking;

impl Launcher for Panicking {
    fn launch(&self, _: Launch) -> Result<Box<dyn Process>> {
        panic!("trouble in launch")
    }
}

impl Transport for Panicking {
    fn open(&self) -> Result<(Box<dyn Channel>, Attachment)> {
        let (inner, attachment) = pipes(3, 4)?;
        Ok((Box::new(PanicsOnExecute(inner)), attachment))
    }
}

struct PanicsOnExecute(Box<dyn Channel>);

impl Channel for PanicsOnExecute {
    fn descriptors(&self) -> ChannelDescriptors<'_> {
        self.0.descriptors()
    }

    fn send(&mut self, bytes: &[u8]) -> Result<usize> {
        assert!(!String::from_utf8_lossy(bytes).contains(r#""execute""#), "trouble in send");
        self.0.send(bytes)
    }

    fn receive(&mut self) -> Result<Received> {
        self.0.receive()
    }
}

struct ThirdCall {
    calls: AtomicUsize,
    deed: fn(),
}

impl ThirdCall {
    fn does(deed: fn()) -> Self {
        Self { calls: AtomicUsize::new(0), deed }
    }
}

impl Validator for ThirdCall {
    fn validate(&self, _: &Subject) -> Result<Vec<Finding>> {
        if self.calls.fetch_add(1, Ordering::Relaxed) == 2 {
            (self.deed)();
        }
        Ok(Vec::new())
    }
}
