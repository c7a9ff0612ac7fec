//! Finds the files that the globs of `sources` and `files` stand for.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use globset::GlobBuilder;
use metewand_protocol::RelativePath;
use walkdir::{DirEntry, WalkDir};

use super::external::expand_home;
use super::{Key, Mistake};

/// The inventory that the host writes for a dataset of fixed files.
pub const GENERATED_MANIFEST: &str = "dataset-manifest.json";

/// A folder that holds one of these is a store, a build cache or a virtual environment.
const NOT_SOURCES: [&str; 3] = ["metewand.sqlite", "CACHEDIR.TAG", "pyvenv.cfg"];

#[derive(serde::Deserialize, serde::Serialize)]
pub struct DatasetFile {
    pub origin: PathBuf,
    /// Its place in the dataset's folder.
    pub path: RelativePath,
}

/// The files of a `sources` list, relative to `dir`.
pub fn sources(
    dir: &Path,
    key: &Key,
    globs: &[String],
    mistakes: &mut Vec<Mistake>,
) -> Vec<String> {
    let mut found = Vec::new();
    for (index, glob) in globs.iter().enumerate() {
        let key = key.join(index);
        if Path::new(glob).is_absolute() {
            mistakes.push(
                key.mistake("a source is copied for the worker, so it needs a relative path")
                    .hint("write it relative to the manifest"),
            );
            continue;
        }
        match expand(dir, glob) {
            Ok((base, files)) => found.extend(files.iter().map(|file| plain(&base.join(file)))),
            Err(why) => mistakes.push(key.mistake(why)),
        }
    }
    found
}

/// The files of an `inputs` list, by absolute paths.
pub fn inputs(
    dir: &Path,
    key: &Key,
    globs: &[String],
    mistakes: &mut Vec<Mistake>,
) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for (index, glob) in globs.iter().enumerate() {
        match expand(dir, &expand_home(glob).to_string_lossy()) {
            Ok((base, files)) => found.extend(files.iter().map(|file| dir.join(&base).join(file))),
            Err(why) => mistakes.push(key.join(index).mistake(why)),
        }
    }
    found
}

/// The files of a dataset. Those beside or below the manifest keep their relative path; others
/// keep what follows the glob's fixed folder.
pub fn dataset(
    dir: &Path,
    key: &Key,
    globs: &[String],
    mistakes: &mut Vec<Mistake>,
) -> Vec<DatasetFile> {
    let mut found = BTreeMap::<RelativePath, PathBuf>::new();
    for (index, glob) in globs.iter().enumerate() {
        let added = expand(dir, glob).and_then(|(base, files)| {
            let inside = base
                .components()
                .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
            for file in files {
                let origin = dir.join(&base).join(&file);
                let name = plain(&if inside { base.join(file) } else { file });
                let path = name
                    .parse()
                    .map_err(|why| format!("`{name}` cannot be part of a dataset: {why}"))?;
                if found.insert(path, origin.clone()).is_some_and(|other| other != origin) {
                    return Err(format!(
                        "two different files would both be `{name}` in the dataset"
                    ));
                }
            }
            Ok(())
        });
        mistakes.extend(added.err().map(|why| key.join(index).mistake(why)));
    }
    found.into_iter().map(|(path, origin)| DatasetFile { origin, path }).collect()
}

/// A relative path without its `.` parts.
pub fn plain(path: &Path) -> String {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    parts.collect::<PathBuf>().to_string_lossy().into_owned()
}

/// The fixed folder that a glob starts with, and the matching files relative to that. A folder
/// that matches stands for all that it holds.
fn expand(dir: &Path, glob: &str) -> Result<(PathBuf, Vec<PathBuf>), String> {
    let path = Path::new(glob);
    if let (true, Some(parent), Some(name)) =
        (dir.join(path).is_file(), path.parent(), path.file_name())
    {
        return Ok((parent.to_owned(), vec![name.into()]));
    }
    let is_fixed =
        |part: &Component| !part.as_os_str().to_string_lossy().contains(['*', '?', '[', '{']);
    let fixed = if dir.join(path).is_dir() {
        usize::MAX
    } else {
        path.components().take_while(is_fixed).count()
    };
    let base: PathBuf = path.components().take(fixed).collect();
    let rest = plain(&path.components().skip(fixed).collect::<PathBuf>());
    let root = dir.join(&base);
    if !root.is_dir() {
        return Err(format!("`{glob}` does not exist"));
    }
    let compile = |glob: &str| {
        let compiled = GlobBuilder::new(glob)
            .literal_separator(true)
            .build()
            .map_err(|error| error.to_string());
        compiled.map(|glob| glob.compile_matcher())
    };
    let matcher = compile(if rest.is_empty() { "**" } else { &rest })?;
    let depth =
        if rest.is_empty() || rest.contains("**") { usize::MAX } else { rest.split('/').count() };
    let with_hidden = rest.starts_with('.') || rest.contains("/.");
    let relative =
        |entry: &DirEntry| entry.path().strip_prefix(&root).unwrap_or(entry.path()).to_owned();
    let matches = |entry: &DirEntry| {
        relative(entry).ancestors().any(|path| path != Path::new("") && matcher.is_match(path))
    };

    let mut files = Vec::new();
    let wanted = |entry: &DirEntry| {
        entry.depth() == 0
            || (!is_clutter(entry.path(), entry.file_type().is_dir(), with_hidden)
                && (entry.depth() < depth || matches(entry)))
    };
    for entry in WalkDir::new(&root).follow_links(true).into_iter().filter_entry(wanted) {
        let entry = match entry {
            Ok(entry) => entry,
            // Editors leave dangling links as lock files.
            Err(error)
                if error
                    .io_error()
                    .is_some_and(|error| error.kind() == std::io::ErrorKind::NotFound) =>
            {
                continue;
            }
            Err(error) => return Err(format!("cannot list `{glob}`: {error}")),
        };
        if entry.file_type().is_file() && matches(&entry) {
            if relative(&entry).to_str().is_none() {
                return Err(format!("the name of {} is not UTF-8", entry.path().display()));
            }
            files.push(relative(&entry));
        }
    }
    if files.is_empty() { Err(format!("`{glob}` matches no file")) } else { Ok((base, files)) }
}

/// What tools leave beside sources.
pub fn is_clutter(path: &Path, is_folder: bool, with_hidden: bool) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    (name.starts_with('.') && !with_hidden)
        || name == "__pycache__"
        || name.ends_with(".egg-info")
        || (is_folder && NOT_SOURCES.iter().any(|marker| path.join(marker).exists()))
}
