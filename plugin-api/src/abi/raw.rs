//! The types and traits whose layout abi_stable checks when a library is loaded.

#![allow(non_local_definitions, reason = "abi_stable's macros write them")]

use abi_stable::library::RootModule;
use abi_stable::sabi_types::VersionStrings;
use abi_stable::std_types::{RBox, ROption, RResult, RSlice, RStr, RString, RVec};
use abi_stable::{StableAbi, sabi_trait};

use crate::FramingFault;

pub type Answer<T> = RResult<T, RawError>;

#[repr(C)]
#[derive(StableAbi)]
pub struct RawError {
    pub message: RString,
    pub cause: crate::error::Cause,
}

/// A descriptor whose ownership passes with this value.
#[repr(C)]
#[derive(StableAbi)]
pub struct Handed {
    pub number_in_worker: i32,
    pub descriptor: i32,
}

/// The descriptors are on loan from `process`.
#[repr(C)]
#[derive(StableAbi)]
pub struct Launched {
    pub process: RawProcess_TO<'static, RBox<()>>,
    pub exit: i32,
    pub stdout: ROption<i32>,
    pub stderr: ROption<i32>,
}

/// `reply` and `request` are on loan from `channel`.
#[repr(C)]
#[derive(StableAbi)]
pub struct Opened {
    pub channel: RawChannel_TO<'static, RBox<()>>,
    pub reply: i32,
    pub request: i32,
    pub attachment: RString,
    pub handed: RVec<Handed>,
}

#[repr(u8)]
#[derive(StableAbi)]
pub enum RawReceived {
    Nothing,
    Line(RVec<u8>, bool),
    Closed,
    Fault(FramingFault),
}

#[sabi_trait]
pub trait RawCatalog: Send + Sync {
    fn plugins(&self) -> Answer<RString>;
    fn launcher(
        &self,
        name: RStr<'_>,
        setup: RStr<'_>,
    ) -> Answer<RawLauncher_TO<'static, RBox<()>>>;
    fn transport(
        &self,
        name: RStr<'_>,
        setup: RStr<'_>,
    ) -> Answer<RawTransport_TO<'static, RBox<()>>>;
    #[sabi(last_prefix_field)]
    fn validator(
        &self,
        name: RStr<'_>,
        setup: RStr<'_>,
    ) -> Answer<RawValidator_TO<'static, RBox<()>>>;
}

#[sabi_trait]
pub trait RawLauncher: Send + Sync {
    #[sabi(last_prefix_field)]
    fn launch(&self, launch: RStr<'_>, handed: RVec<Handed>) -> Answer<Launched>;
}

#[sabi_trait]
pub trait RawProcess: Send {
    fn signal(&mut self, signal: RStr<'_>) -> Answer<()>;
    fn reap(&mut self) -> Answer<RString>;
    #[sabi(last_prefix_field)]
    fn usage(&mut self, query: RStr<'_>) -> Answer<RString>;
}

#[sabi_trait]
pub trait RawTransport: Send + Sync {
    #[sabi(last_prefix_field)]
    fn open(&self) -> Answer<Opened>;
}

#[sabi_trait]
pub trait RawChannel: Send {
    fn send(&mut self, bytes: RSlice<'_, u8>) -> Answer<usize>;
    #[sabi(last_prefix_field)]
    fn receive(&mut self) -> Answer<RawReceived>;
}

#[sabi_trait]
pub trait RawValidator: Send + Sync {
    fn has_checks(&self) -> Answer<bool>;
    #[sabi(last_prefix_field)]
    fn validate(&self, subject: RStr<'_>) -> Answer<RString>;
}

#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = RootRef)))]
pub struct Root {
    #[sabi(last_prefix_field)]
    pub catalog: &'static RawCatalog_TO<'static, RBox<()>>,
}

impl RootModule for RootRef {
    abi_stable::declare_root_module_statics! {RootRef}
    const BASE_NAME: &'static str = "metewand_plugin";
    const NAME: &'static str = "metewand_plugin";
    const VERSION_STRINGS: VersionStrings = abi_stable::package_version_strings!();
}

impl Handed {
    pub fn give(descriptors: Vec<(i32, std::os::fd::OwnedFd)>) -> RVec<Self> {
        let give = |(number_in_worker, owned)| Self {
            number_in_worker,
            descriptor: std::os::fd::IntoRawFd::into_raw_fd(owned),
        };
        descriptors.into_iter().map(give).collect()
    }

    pub fn take(handed: RVec<Self>) -> Vec<(i32, std::os::fd::OwnedFd)> {
        // SAFETY: only `give` makes these values, each from a descriptor that it then forgets.
        let take = |each: Self| {
            (each.number_in_worker, unsafe { std::os::fd::FromRawFd::from_raw_fd(each.descriptor) })
        };
        handed.into_iter().map(take).collect()
    }
}
