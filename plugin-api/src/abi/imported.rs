//! The host's side: the safe traits again, over a library's raw objects.

use std::os::fd::{BorrowedFd, RawFd};

use abi_stable::std_types::{RBox, RString};
use serde::de::DeserializeOwned;
use serde_json::to_string;

use super::raw::{
    Answer, Handed, Launched, RawChannel_TO, RawError, RawLauncher_TO, RawReceived,
    RawTransport_TO, RawValidator_TO, RootRef,
};
use crate::*;

/// A library of plugins, loaded or linked in. Either is reached through the same root module.
#[derive(Clone, Copy)]
pub struct Library(pub(crate) RootRef);

impl From<Catalog> for Library {
    fn from(catalog: Catalog) -> Self {
        Self(super::exported::root_of(catalog))
    }
}

impl Library {
    pub fn plugins(&self) -> Result<Vec<PluginInfo>> {
        from_json(self.0.catalog().plugins())
    }

    pub fn launcher(&self, name: &str, setup: &Setup) -> Result<Box<dyn Launcher>> {
        Ok(Box::new(answered(
            self.0.catalog().launcher(name.into(), to_string(setup)?.as_str().into()),
        )?))
    }

    pub fn transport(&self, name: &str, setup: &Setup) -> Result<Box<dyn Transport>> {
        Ok(Box::new(answered(
            self.0.catalog().transport(name.into(), to_string(setup)?.as_str().into()),
        )?))
    }

    pub fn validator(&self, name: &str, setup: &Setup) -> Result<Box<dyn Validator>> {
        Ok(Box::new(answered(
            self.0.catalog().validator(name.into(), to_string(setup)?.as_str().into()),
        )?))
    }
}

fn answered<T>(answer: Answer<T>) -> Result<T> {
    answer
        .into_result()
        .map_err(|RawError { message, cause }| Error { message: message.into(), cause })
}

fn from_json<T: DeserializeOwned>(answer: Answer<RString>) -> Result<T> {
    Ok(serde_json::from_str(&answered(answer)?)?)
}

/// A descriptor that `_owner` has lent for as long as it lives.
fn lent<T>(_owner: &T, descriptor: RawFd) -> BorrowedFd<'_> {
    // SAFETY: the `descriptors` methods of the safe traits promise just that.
    unsafe { BorrowedFd::borrow_raw(descriptor) }
}

impl Launcher for RawLauncher_TO<'static, RBox<()>> {
    fn launch(&self, launch: Launch) -> Result<Box<dyn Process>> {
        let description = to_string(&launch)?;
        Ok(Box::new(answered(
            self.launch(description.as_str().into(), Handed::give(launch.attachment.descriptors)),
        )?))
    }
}

impl Process for Launched {
    fn descriptors(&self) -> ProcessDescriptors<'_> {
        let [stdout, stderr] =
            [self.stdout, self.stderr].map(|log| log.into_option().map(|log| lent(self, log)));
        ProcessDescriptors { exit: lent(self, self.exit), stdout, stderr }
    }

    fn signal(&mut self, signal: Signal) -> Result<()> {
        answered(self.process.signal(to_string(&signal)?.as_str().into()))
    }

    fn reap(&mut self) -> Result<Option<Exit>> {
        from_json(self.process.reap())
    }

    fn usage(&mut self, query: &UsageQuery) -> Result<Usage> {
        from_json(self.process.usage(to_string(query)?.as_str().into()))
    }
}

struct Open {
    channel: RawChannel_TO<'static, RBox<()>>,
    reply: RawFd,
    request: RawFd,
}

impl Transport for RawTransport_TO<'static, RBox<()>> {
    fn open(&self) -> Result<(Box<dyn Channel>, Attachment)> {
        let opened = answered(self.open())?;
        let attachment = Attachment {
            descriptors: Handed::take(opened.handed),
            ..serde_json::from_str(&opened.attachment)?
        };
        Ok((
            Box::new(Open {
                channel: opened.channel,
                reply: opened.reply,
                request: opened.request,
            }),
            attachment,
        ))
    }
}

impl Channel for Open {
    fn descriptors(&self) -> ChannelDescriptors<'_> {
        ChannelDescriptors { reply: lent(self, self.reply), request: lent(self, self.request) }
    }

    fn send(&mut self, bytes: &[u8]) -> Result<usize> {
        answered(self.channel.send(bytes.into()))
    }

    fn receive(&mut self) -> Result<Received> {
        Ok(match answered(self.channel.receive())? {
            RawReceived::Nothing => Received::Nothing,
            RawReceived::Line(line, more) => Received::Line { line: line.into(), more },
            RawReceived::Closed => Received::Closed,
            RawReceived::Fault(fault) => Received::Fault(fault),
        })
    }
}

impl Validator for RawValidator_TO<'static, RBox<()>> {
    fn validate(&self, subject: &Subject) -> Result<Vec<Finding>> {
        from_json(self.validate(to_string(subject)?.as_str().into()))
    }

    /// One that cannot say is asked to validate, and fails there in the open.
    fn has_checks(&self) -> bool {
        answered(self.has_checks()).unwrap_or(true)
    }
}
