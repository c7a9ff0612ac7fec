//! The SDKs that the binary carries, so that an installed host needs no checkout beside it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};

use crate::record::short_id;

/// Files, each with its path.
pub type Files = Vec<(PathBuf, &'static [u8])>;

macro_rules! folder {
    ($place:literal, $from:tt) => {{
        static FOLDER: Dir = include_dir!($from);
        files_of(&FOLDER, Path::new($place))
    }};
}

/// A crate of this repository, at its place there, so that paths between crates hold.
macro_rules! rust_crate {
    ($place:literal, $sources:tt) => {{
        let manifest: &[u8] = include_bytes!(concat!("../../", $place, "/Cargo.toml"));
        let sources = folder!("src", $sources).into_iter().chain([("Cargo.toml".into(), manifest)]);
        sources.map(|(path, bytes)| (Path::new($place).join(path), bytes)).collect::<Files>()
    }};
}

fn files_of(dir: &'static Dir, place: &Path) -> Files {
    let own = dir.files().map(|file| (place.join(file.path()), file.contents()));
    own.chain(
        dir.dirs()
            .filter(|dir| !dir.path().ends_with("__pycache__"))
            .flat_map(|dir| files_of(dir, place)),
    )
    .collect()
}

/// What workers find on their path.
pub fn interpreted_sdks() -> Files {
    let finder: &[u8] = include_bytes!("../templates/python/finder.py");
    let r_sdk: &[u8] = include_bytes!("../../sdk/r/metewand.R");
    let r_function_worker: &[u8] = include_bytes!("../../sdk/r/serve-function.R");
    [
        folder!("python/metewand", "$CARGO_MANIFEST_DIR/../sdk/python/src/metewand"),
        vec![("python-path/metewand.py".into(), finder)],
        folder!("r/R", "$CARGO_MANIFEST_DIR/../sdk/r/R"),
        vec![("r/metewand.R".into(), r_sdk), ("r/serve-function.R".into(), r_function_worker)],
    ]
    .concat()
}

/// What a user's Rust project depends on.
pub fn rust_crates() -> Files {
    [
        rust_crate!("plugin-api", "$CARGO_MANIFEST_DIR/../plugin-api/src"),
        rust_crate!("sdk/rust/protocol", "$CARGO_MANIFEST_DIR/../sdk/rust/protocol/src"),
        rust_crate!("sdk/rust/runtime", "$CARGO_MANIFEST_DIR/../sdk/rust/runtime/src"),
    ]
    .concat()
}

/// A name that changes with the content.
pub fn version_of(files: &Files) -> String {
    short_id(
        &files
            .iter()
            .map(|(path, bytes)| (path, metewand_protocol::Digest::of(bytes)))
            .collect::<Vec<_>>(),
    )
}

/// Makes `dir` hold `files`, unless it is there already. It appears whole or not at all.
pub fn unpack(files: &Files, dir: &Path) -> Result<()> {
    let unpack = || -> std::io::Result<()> {
        let parent = dir.parent().unwrap_or(dir);
        fs::create_dir_all(parent)?;
        let partial = tempfile::tempdir_in(parent)?;
        for (path, bytes) in files {
            let path = partial.path().join(path);
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            fs::write(path, bytes)?;
        }
        // Another run may have been quicker.
        fs::rename(partial.path(), dir)
            .or_else(|error| if dir.exists() { Ok(()) } else { Err(error) })
    };
    if dir.exists() {
        Ok(())
    } else {
        unpack().with_context(|| format!("cannot write {}", dir.display()))
    }
}
