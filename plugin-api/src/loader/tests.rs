//! Headers that `export!` cannot make, and so no library in this workspace has.

#![allow(dead_code, reason = "the other modules are refused before any field is read")]

use abi_stable::StableAbi;
use abi_stable::library::{CheckTypeLayout, RootModule, RootModuleResult};
use abi_stable::sabi_types::VersionStrings;

use super::*;

extern "C" fn panicking() -> RootModuleResult {
    crate::abi::root(|| panic!("no catalog"))
}

fn refusal<M: RootModule>(check: CheckTypeLayout) -> LoadError {
    // SAFETY: the constructor never gives a module, so none can be taken for an `M`.
    let header = unsafe { LibHeader::from_constructor::<M>(panicking, check) };
    admit(&header).err().expect("a refusal")
}

macro_rules! refusal_of_module {
    ($name:literal, $version:literal) => {{
        #[repr(C)]
        #[derive(StableAbi)]
        #[sabi(kind(Prefix(prefix_ref = OtherRef)))]
        pub struct Other {
            #[sabi(last_prefix_field)]
            pub catalog: u8,
        }

        impl RootModule for OtherRef {
            abi_stable::declare_root_module_statics! {OtherRef}
            const BASE_NAME: &'static str = $name;
            const NAME: &'static str = $name;
            const VERSION_STRINGS: VersionStrings = VersionStrings::new($version);
        }

        refusal::<OtherRef>(CheckTypeLayout::Yes)
    }};
}

#[test]
fn another_programs_module_is_no_plugin() {
    assert!(matches!(refusal_of_module!("editor", "1.0.0"), LoadError::NoPlugin));
}

#[test]
fn another_version_or_layout_is_refused_by_its_version() {
    let version = refusal_of_module!("metewand_plugin", "2.0.0");
    assert!(matches!(version, LoadError::OtherAbi(found) if found == "2.0.0"));
    let layout = refusal_of_module!("metewand_plugin", "1.7.0");
    assert!(matches!(layout, LoadError::OtherAbi(found) if found == "1.7.0"));
}

#[test]
fn a_library_without_layout_information_is_refused() {
    assert!(matches!(refusal::<RootRef>(CheckTypeLayout::No), LoadError::NoLayout));
}

#[test]
fn a_catalog_that_panics_is_refused() {
    assert!(matches!(refusal::<RootRef>(CheckTypeLayout::Yes), LoadError::Panicked));
}
