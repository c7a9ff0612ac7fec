//! The boundary between the host and a plugin library.
//!
//! A host whose traits have gained a method refuses every older plugin, so `raw` stays as it is,
//! and whatever may grow crosses it as JSON. `exported` puts an author's safe traits behind it,
//! and `imported` gives the host those same traits back.

mod exported;
mod imported;
mod raw;

pub use abi_stable::library::{LibHeader, RootModuleResult};
pub use exported::{header, root};
pub use imported::Library;
#[cfg(feature = "loader")]
pub(crate) use raw::RootRef;

/// Makes a `cdylib` crate a plugin library. The argument is a `fn() -> Catalog`.
#[macro_export]
macro_rules! export {
    ($catalog:path) => {
        const _: () = {
            extern "C" fn constructor() -> $crate::abi::RootModuleResult {
                $crate::abi::root($catalog)
            }

            // The name under which abi_stable expects a library's root module.
            #[unsafe(export_name = "_1as_0lib_1header_0root_bmodule_bloader")]
            static HEADER: $crate::abi::LibHeader = $crate::abi::header(constructor);
        };
    };
}
