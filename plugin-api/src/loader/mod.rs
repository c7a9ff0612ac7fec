//! Opens a shared library of plugins, or says in a line why not.

use std::io;
use std::path::{Path, PathBuf};

use abi_stable::library::{
    AbiHeaderRef, LibHeader, LibraryError, ROOT_MODULE_LOADER_NAME,
    ROOT_MODULE_LOADER_NAME_WITH_NUL,
};
use libloading::os::unix::{self, RTLD_LOCAL, RTLD_NOW};
use metewand_protocol::Digest;
use object::{Object, ObjectKind, ObjectSegment};

use crate::abi::RootRef;
use crate::{Library, VERSION};

#[cfg(test)]
mod tests;

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("it cannot be read: {0}. Build the plugin, or correct its `path`")]
    Unreadable(io::Error),
    #[error("its sha256 is {found}, not {expected}. If you changed it on purpose, update `sha256`")]
    WrongDigest { expected: Digest, found: Digest },
    #[error(
        "it is not a shared library. Name the file that `cargo build` makes of a `cdylib` crate"
    )]
    NoLibrary,
    #[error("it is truncated. Build or copy it again")]
    Truncated,
    #[error("the system cannot load it: {0}. Rebuild it on this machine")]
    Refused(String),
    #[error(
        "it is a shared library, but no Metewand plugin. Its crate must call `metewand_plugin_api::export!`"
    )]
    NoPlugin,
    #[error(
        "it was built with plugin API {0}, which does not fit this host's {VERSION}. Rebuild it against {VERSION}"
    )]
    OtherAbi(String),
    #[error(
        "it was built without layout information, so it cannot be checked. Export it with `metewand_plugin_api::export!`"
    )]
    NoLayout,
    #[error("it panicked while listing its plugins. Mend its catalog function")]
    Panicked,
}

/// The library at `path`, and the digest of the bytes that were loaded. It is never unloaded.
pub fn load(path: &Path, expected: Option<Digest>) -> Result<(Library, Digest), LoadError> {
    // Reading a named pipe or a device might never end.
    if !path.metadata().map_err(LoadError::Unreadable)?.is_file() {
        return Err(LoadError::NoLibrary);
    }
    let bytes = std::fs::read(path).map_err(LoadError::Unreadable)?;
    let found = Digest::of(&bytes);
    if let Some(expected) = expected.filter(|expected| *expected != found) {
        return Err(LoadError::WrongDigest { expected, found });
    }
    inspect(&bytes)?;
    let pinned = pin(path, &bytes).map_err(LoadError::Unreadable)?;

    // abi_stable's own `load_from_file` would answer every call with the first library.
    // SAFETY: a plugin is code that the user chose to run. If the symbol exists, it is
    // abi_stable's header, whose first fields keep their layout across its versions.
    let header = unsafe {
        let library =
            unix::Library::open(Some(&pinned), RTLD_NOW | RTLD_LOCAL).map_err(|error| {
                LoadError::Refused(std::error::Error::source(&error).unwrap_or(&error).to_string())
            })?;
        let library = std::mem::ManuallyDrop::new(library);
        *library
            .get::<AbiHeaderRef>(ROOT_MODULE_LOADER_NAME_WITH_NUL.as_bytes())
            .map_err(|_| LoadError::NoPlugin)?
    };
    let header =
        header.upgrade().map_err(|_| LoadError::OtherAbi("of an unknown version".to_owned()))?;
    Ok((admit(header)?, found))
}

/// The library behind `header`, if it was built for this interface.
fn admit(header: &LibHeader) -> Result<Library, LoadError> {
    if header.root_mod_consts().name() != <RootRef as abi_stable::library::RootModule>::NAME {
        return Err(LoadError::NoPlugin);
    }
    header.layout().ok_or(LoadError::NoLayout)?;
    match header.init_root_module() {
        Ok(root) => Ok(Library(root)),
        Err(LibraryError::RootModule { .. }) => Err(LoadError::Panicked),
        // A layout mismatch would print a thousand lines.
        Err(_) => Err(LoadError::OtherAbi(header.version_strings().to_string())),
    }
}

/// The system's loader raises SIGBUS on a library that ends before its segments do, and would
/// run the initializers of one that is no plugin.
fn inspect(bytes: &[u8]) -> Result<(), LoadError> {
    object::FileKind::parse(bytes).map_err(|_| LoadError::NoLibrary)?;
    let file = object::File::parse(bytes).map_err(|_| LoadError::Truncated)?;
    if file.kind() != ObjectKind::Dynamic {
        return Err(LoadError::NoLibrary);
    }
    file.segments()
        .try_for_each(|segment| segment.data().map(drop).map_err(|_| LoadError::Truncated))?;
    let exports = file.exports().map_err(|_| LoadError::Truncated)?;
    let is_plugin =
        exports.iter().any(|export| export.name().ends_with(ROOT_MODULE_LOADER_NAME.as_bytes()));
    if is_plugin { Ok(()) } else { Err(LoadError::NoPlugin) }
}

/// A path to exactly `bytes`, which rebuilding or replacing the file cannot change.
#[cfg(target_os = "linux")]
fn pin(_: &Path, bytes: &[u8]) -> io::Result<PathBuf> {
    use std::io::Write;
    use std::os::fd::IntoRawFd;

    use nix::fcntl::{FcntlArg, SealFlag, fcntl};
    use nix::sys::memfd::{MFdFlags, memfd_create};

    let mut copy = std::fs::File::from(memfd_create(
        "metewand-plugin",
        MFdFlags::MFD_CLOEXEC | MFdFlags::MFD_ALLOW_SEALING,
    )?);
    copy.write_all(bytes)?;
    fcntl(
        &copy,
        FcntlArg::F_ADD_SEALS(
            SealFlag::F_SEAL_WRITE | SealFlag::F_SEAL_SHRINK | SealFlag::F_SEAL_GROW,
        ),
    )?;
    // It stays open: the loader knows a library by its path, so the number must not come again.
    Ok(format!("/proc/self/fd/{}", copy.into_raw_fd()).into())
}

#[cfg(not(target_os = "linux"))]
fn pin(path: &Path, _: &[u8]) -> io::Result<PathBuf> {
    std::path::absolute(path)
}
