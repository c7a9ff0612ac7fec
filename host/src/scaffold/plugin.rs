//! A launcher, a transport or a validator, as a crate of its own.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::Path;

use anyhow::Result;
use metewand_plugin_api::Kind;

use super::{Draft, Scaffolded, identifier};

/// The manifest is left alone: until the crate is built, naming it there would stop every run.
pub fn add_plugin(dir: &Path, kind: Kind, name: &str) -> Result<Scaffolded> {
    let source = match kind {
        Kind::Launcher => include_str!("../../templates/rust/launcher.rs"),
        Kind::Transport => include_str!("../../templates/rust/transport.rs"),
        Kind::Validator => include_str!("../../templates/rust/validator.rs"),
    };
    let crate_name = identifier(name, &kind.to_string());
    let folder = format!("plugins/{crate_name}");
    let mut draft = Draft::default();
    draft.file(format!("{folder}/src/lib.rs"), source, &name.escape_default().to_string());
    draft.file(
        format!("{folder}/Cargo.toml"),
        include_str!("../../templates/rust/plugin.toml"),
        &crate_name,
    );

    let choice =
        format!("{{ path = \"{folder}/target/release/{DLL_PREFIX}{crate_name}{DLL_SUFFIX}\" }}");
    let line = if kind == Kind::Validator {
        format!("validators = [\"schema\", {choice}]")
    } else {
        format!("{kind} = {choice}")
    };
    let next = vec![
        format!("change {folder}/src/lib.rs, and check it with `cargo test` in {folder}"),
        "build it there with `cargo build --release`".to_owned(),
        format!("choose it under [plugins] in the manifest: {line}"),
    ];
    Ok(Scaffolded { written: draft.write(dir)?, next })
}
