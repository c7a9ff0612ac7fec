//! A dataset, a problem or an implementation: its adapter, and its entry in the manifest. Out of
//! the box, the three make a benchmark that adds up numbers.

use std::path::Path;

use anyhow::Result;
use toml_edit::{Array, InlineTable, Table, value};

use super::editor::Editor;
use super::{CannotScaffold, Draft, Language, Scaffolded, identifier, vendor};
use crate::manifest::nearest;

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Part<'a> {
    Dataset,
    Problem,
    Implementation { problem: &'a str },
}

pub fn add_part(manifest: &Path, part: Part, name: &str, language: Language) -> Result<Scaffolded> {
    let mut editor = Editor::open(manifest)?;
    let mut draft = Draft::default();
    let (file, worker) = adapter(part, name, language, &mut draft);
    let (entry, to_do) = match part {
        Part::Dataset => {
            let mut entry = worker;
            entry["parameters"] = value(InlineTable::from_iter([("count", 1000)]));
            (entry, "write your data there, and declare its `parameters` or `grid` in the manifest")
        }
        Part::Problem => {
            let mut evaluator = worker;
            evaluator.set_dotted(true);
            let mut entry = Table::from_iter([("evaluator", evaluator)]);
            entry["metric"] = value("error");
            (
                entry,
                "compute your metrics there, and declare `metric`, `direction`, `target` and any schemas in the manifest",
            )
        }
        Part::Implementation { problem } => {
            require_problem(&editor, problem)?;
            let mut entry = worker;
            entry["problems"] = list([problem]);
            (
                entry,
                "load the data in `prepare` and solve in `execute`; declare its `parameters` or `grid` in the manifest",
            )
        }
    };
    editor.add(&format!("{part}s"), name, entry)?;

    let mut next = vec![format!("{file} is an example about adding up numbers: {to_do}")];
    if language == Language::Rust {
        next.push(format!("`build` compiles it. To do that in a project of your own, remove `build` and copy the executable to {}", file.trim_end_matches(".rs")));
    }
    let missing = ["dataset", "problem", "implementation"]
        .into_iter()
        .filter(|noun| editor.names(&format!("{noun}s")).is_empty());
    next.extend(missing.map(|noun| {
        format!("the benchmark has no {noun} yet: see `metewand scaffold {noun} --help`")
    }));
    let mut written = draft.write(manifest.parent().unwrap_or(Path::new("")))?;
    written.push(editor.save()?);
    Ok(Scaffolded { written, next })
}

/// Drafts the files, and gives the one to edit and the keys that run it.
fn adapter(part: Part, name: &str, language: Language, draft: &mut Draft) -> (String, Table) {
    macro_rules! template {
        ($folder:literal, $extension:literal) => {
            match part {
                Part::Dataset => {
                    include_str!(concat!("../../templates/", $folder, "/dataset.", $extension))
                }
                Part::Problem => {
                    include_str!(concat!("../../templates/", $folder, "/problem.", $extension))
                }
                Part::Implementation { .. } => include_str!(concat!(
                    "../../templates/",
                    $folder,
                    "/implementation.",
                    $extension
                )),
            }
        };
    }
    let name = identifier(name, &part.to_string());
    match language {
        Language::Python => {
            // Plain `random.py` would hide the standard library's module from its own imports.
            let file = format!("{part}s/{name}_{part}.py");
            draft.file(file.clone(), template!("python", "py"), &name);
            let worker = Table::from_iter([("command", list(["python3", &file]))]);
            (file, worker)
        }
        Language::Rust => {
            let folder = format!("{part}s/{name}");
            let file = format!("{folder}/bin/{name}.rs");
            draft.file(file.clone(), template!("rust", "rs"), &name);
            draft.file(
                format!("{folder}/Cargo.toml"),
                include_str!("../../templates/rust/adapter.toml"),
                &name,
            );
            let worker = [
                ("command", list([file.trim_end_matches(".rs")])),
                // This leaves the executable beside its source.
                (
                    "build",
                    list(["cargo", "install", "--path", &folder, "--root", &folder, "--no-track"]),
                ),
                ("sources", list([&folder, &*vendor()])),
            ];
            (file, Table::from_iter(worker))
        }
    }
}

fn require_problem(editor: &Editor, problem: &str) -> Result<(), CannotScaffold> {
    let hint = match editor.names("problems") {
        known if known.contains(&problem) => return Ok(()),
        known if known.is_empty() => "add it with `metewand scaffold problem`".to_owned(),
        known => nearest(problem, known),
    };
    Err(CannotScaffold(format!("there is no problem `{problem}` ({hint})")))
}

fn list<const N: usize>(words: [&str; N]) -> toml_edit::Item {
    value(Array::from_iter(words))
}
