//! A whole benchmark that runs as it is.

use std::path::Path;

use anyhow::Result;

use super::{CannotScaffold, Draft, Language, Part, Scaffolded, add_part};
use crate::manifest::FILE_NAME;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Starter {
    Python,
    R,
    Rust,
}

pub fn init(dir: &Path, starter: Starter) -> Result<Scaffolded> {
    let manifest = dir.join(FILE_NAME);
    if manifest.symlink_metadata().is_ok() {
        return Err(CannotScaffold(format!("{} already exists", manifest.display())).into());
    }
    let functions = |manifest: &str, file: &str, source: &str| {
        let mut draft = Draft::default();
        draft.file(FILE_NAME.to_owned(), manifest, "");
        draft.file(file.to_owned(), source, "");
        draft.write(dir)
    };
    let written = match starter {
        Starter::Python => functions(
            include_str!("../../templates/python/metewand.toml"),
            "bench.py",
            include_str!("../../templates/python/bench.py"),
        )?,
        Starter::R => functions(
            include_str!("../../templates/r/metewand.toml"),
            "bench.R",
            include_str!("../../templates/r/bench.R"),
        )?,
        Starter::Rust => {
            let parts = [
                (Part::Dataset, "numbers"),
                (Part::Problem, "sum"),
                (Part::Implementation { problem: "sum" }, "plain"),
            ];
            let added = parts
                .into_iter()
                .map(|(part, name)| Ok(add_part(&manifest, part, name, Language::Rust)?.written));
            added
                .collect::<Result<Vec<_>>>()?
                .concat()
                .into_iter()
                .collect::<indexmap::IndexSet<_>>()
                .into_iter()
                .collect()
        }
    };
    let place = shlex::try_quote(&dir.to_string_lossy())
        .map(|dir| if dir.is_empty() || dir == "''" { String::new() } else { format!(" {dir}") })?;
    Ok(Scaffolded {
        written,
        next: vec![
            format!("run it: metewand host run{place}"),
            "put in your own data, implementations and metric".to_owned(),
        ],
    })
}
