//! The plugin's side. A panic that reached the boundary would abort the host, so every call,
//! and every drop, catches it here.

use std::mem::take;
use std::os::fd::AsRawFd;
use std::panic::{AssertUnwindSafe, catch_unwind};

use abi_stable::library::{CheckTypeLayout, LibHeader, RootModuleError, RootModuleResult};
use abi_stable::prefix_type::{PrefixRefTrait, PrefixTypeTrait};
use abi_stable::sabi_trait::TD_Opaque;
use abi_stable::std_types::{RBox, RResult, RSlice, RStr, RString, RVec};
use serde_json::from_str;

use super::raw::*;
use crate::catalog::Makers;
use crate::{
    Catalog, Channel, Error, Launch, Launcher, Process, Received, Result, Transport, Validator,
};

/// The header that [`crate::export!`] puts in a library.
pub const fn header(constructor: extern "C" fn() -> RootModuleResult) -> LibHeader {
    // SAFETY: the macro's constructor calls `root`, which gives a `RootRef`.
    unsafe { LibHeader::from_constructor::<RootRef>(constructor, CheckTypeLayout::Yes) }
}

pub fn root(catalog: fn() -> Catalog) -> RootModuleResult {
    match catch_unwind(catalog) {
        // SAFETY: the loader casts it back to the type that `header` names.
        Ok(catalog) => RResult::ROk(unsafe { root_of(catalog).to_prefix_ref().cast() }),
        Err(_) => RResult::RErr(RootModuleError::Unwound),
    }
}

pub(super) fn root_of(catalog: Catalog) -> RootRef {
    Root { catalog: Box::leak(Box::new(RawCatalog_TO::from_value(catalog, TD_Opaque))) }
        .leak_into_prefix()
}

fn guarded<T>(call: impl FnOnce() -> Result<T>) -> Answer<T> {
    let result = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(Error {
            message: format!("it panicked: {}", text.unwrap_or("no message")),
            cause: crate::error::Cause::Panic,
        })
    });
    result.map_err(|Error { message, cause }| RawError { message: message.into(), cause }).into()
}

fn to_json(value: &impl serde::Serialize) -> Result<RString> {
    Ok(serde_json::to_string(value)?.into())
}

/// Holds an author's object until it is dropped under guard.
struct Guard<T: ?Sized>(Option<Box<T>>);

impl<T: ?Sized> Guard<T> {
    fn get(&self) -> &T {
        self.0.as_deref().expect("only dropping empties it")
    }

    fn get_mut(&mut self) -> &mut T {
        self.0.as_deref_mut().expect("only dropping empties it")
    }
}

impl<T: ?Sized> Drop for Guard<T> {
    fn drop(&mut self) {
        let _ = catch_unwind(AssertUnwindSafe(|| drop(self.0.take())));
    }
}

fn make<T: ?Sized>(makers: &Makers<T>, name: RStr, setup: RStr) -> Result<Guard<T>> {
    let maker = makers.iter().find(|(known, _)| known == name.as_str());
    let (_, make) =
        maker.ok_or_else(|| Error::new(format!("the library has no such plugin `{name}`")))?;
    Ok(Guard(Some(make(&from_str(&setup)?)?)))
}

impl RawCatalog for Catalog {
    fn plugins(&self) -> Answer<RString> {
        guarded(|| to_json(&self.plugins()))
    }

    fn launcher(&self, name: RStr, setup: RStr) -> Answer<RawLauncher_TO<'static, RBox<()>>> {
        guarded(|| Ok(RawLauncher_TO::from_value(make(&self.launchers, name, setup)?, TD_Opaque)))
    }

    fn transport(&self, name: RStr, setup: RStr) -> Answer<RawTransport_TO<'static, RBox<()>>> {
        guarded(|| Ok(RawTransport_TO::from_value(make(&self.transports, name, setup)?, TD_Opaque)))
    }

    fn validator(&self, name: RStr, setup: RStr) -> Answer<RawValidator_TO<'static, RBox<()>>> {
        guarded(|| Ok(RawValidator_TO::from_value(make(&self.validators, name, setup)?, TD_Opaque)))
    }
}

impl RawLauncher for Guard<dyn Launcher> {
    fn launch(&self, launch: RStr, handed: RVec<Handed>) -> Answer<Launched> {
        guarded(|| {
            let descriptors = Handed::take(handed);
            let mut launch: Launch = from_str(&launch)?;
            launch.attachment.descriptors = descriptors;
            let process = Guard(Some(self.get().launch(launch)?));
            let lent = process.get().descriptors();
            let [stdout, stderr] =
                [lent.stdout, lent.stderr].map(|log| log.map(|log| log.as_raw_fd()).into());
            Ok(Launched {
                exit: lent.exit.as_raw_fd(),
                stdout,
                stderr,
                process: RawProcess_TO::from_value(process, TD_Opaque),
            })
        })
    }
}

impl RawProcess for Guard<dyn Process> {
    fn signal(&mut self, signal: RStr) -> Answer<()> {
        guarded(|| self.get_mut().signal(from_str(&signal)?))
    }

    fn reap(&mut self) -> Answer<RString> {
        guarded(|| to_json(&self.get_mut().reap()?))
    }

    fn usage(&mut self, query: RStr) -> Answer<RString> {
        guarded(|| to_json(&self.get_mut().usage(&from_str(&query)?)?))
    }
}

impl RawTransport for Guard<dyn Transport> {
    fn open(&self) -> Answer<Opened> {
        guarded(|| {
            let (channel, mut attachment) = self.get().open()?;
            let channel = Guard(Some(channel));
            let lent = channel.get().descriptors();
            Ok(Opened {
                reply: lent.reply.as_raw_fd(),
                request: lent.request.as_raw_fd(),
                attachment: to_json(&attachment)?,
                handed: Handed::give(take(&mut attachment.descriptors)),
                channel: RawChannel_TO::from_value(channel, TD_Opaque),
            })
        })
    }
}

impl RawChannel for Guard<dyn Channel> {
    fn send(&mut self, bytes: RSlice<u8>) -> Answer<usize> {
        guarded(|| self.get_mut().send(&bytes))
    }

    fn receive(&mut self) -> Answer<RawReceived> {
        guarded(|| {
            Ok(match self.get_mut().receive()? {
                Received::Nothing => RawReceived::Nothing,
                Received::Line { line, more } => RawReceived::Line(line.into(), more),
                Received::Closed => RawReceived::Closed,
                Received::Fault(fault) => RawReceived::Fault(fault),
            })
        })
    }
}

impl RawValidator for Guard<dyn Validator> {
    fn has_checks(&self) -> Answer<bool> {
        guarded(|| Ok(self.get().has_checks()))
    }

    fn validate(&self, subject: RStr) -> Answer<RString> {
        guarded(|| to_json(&self.get().validate(&from_str(&subject)?)?))
    }
}
