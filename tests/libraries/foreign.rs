//! Exports a root module that only has the name of the real one, and this crate's version.

use abi_stable::StableAbi;
use abi_stable::library::{LibHeader, RootModule, RootModuleResult};
use abi_stable::sabi_types::VersionStrings;

#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = ForeignRef)))]
pub struct Foreign {
    #[sabi(last_prefix_field)]
    pub catalog: u8,
}

impl RootModule for ForeignRef {
    abi_stable::declare_root_module_statics! {ForeignRef}
    const BASE_NAME: &'static str = "metewand_plugin";
    const NAME: &'static str = "metewand_plugin";
    const VERSION_STRINGS: VersionStrings = abi_stable::package_version_strings!();
}

/// The host must refuse the library before it gets here.
extern "C" fn constructor() -> RootModuleResult {
    std::process::abort()
}

// SAFETY: the constructor never returns, so it gives no module of a wrong type.
#[unsafe(export_name = "_1as_0lib_1header_0root_bmodule_bloader")]
static HEADER: LibHeader =
    unsafe { LibHeader::from_constructor::<ForeignRef>(constructor, crate::LAYOUT) };
