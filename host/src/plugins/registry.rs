//! From a plugin as the manifest names it to the library that holds it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use metewand_plugin_api::loader::{self, LoadError};
use metewand_plugin_api::{Catalog, Kind, Library, PluginInfo};
use metewand_protocol::Digest;

use crate::manifest::{Document, PluginChoice, PluginSource, nearest};

const SEARCH_PATH: &str = "METEWAND_PLUGIN_PATH";

const BUILT_IN: &[fn() -> Catalog] = &[
    metewand_plugin_local::catalog,
    metewand_plugin_sandbox::catalog,
    metewand_plugin_wrapper::catalog,
    metewand_plugin_pipe::catalog,
    metewand_plugin_stdio::catalog,
    metewand_plugin_schema::catalog,
    metewand_plugin_arrays::catalog,
];

#[derive(Clone)]
pub struct Entry {
    pub library: Library,
    pub info: PluginInfo,
    /// The library's path and digest; None for a built-in plugin.
    pub file: Option<(PathBuf, Digest)>,
}

pub struct Registry<'a> {
    document: &'a Document,
    built_in: Vec<Entry>,
    loaded: HashMap<(PathBuf, Option<Digest>), Vec<Entry>>,
}

impl<'a> Registry<'a> {
    pub fn new(document: &'a Document) -> Result<Self> {
        let built_in = BUILT_IN
            .iter()
            .map(|catalog| entries(catalog().into(), None))
            .collect::<Result<Vec<_>>>()?;
        Ok(Self { document, built_in: built_in.concat(), loaded: HashMap::new() })
    }

    pub fn find(&mut self, kind: Kind, choice: &PluginChoice) -> Result<Entry> {
        match &choice.source {
            PluginSource::Named(name) => self.named(kind, name, choice),
            PluginSource::Library { path, name } => {
                let found = self
                    .load(path, choice.sha256)
                    .and_then(|entries| only(entries, kind, name.as_deref()));
                found.with_context(|| {
                    format!("cannot use {} as the {kind} for `{}`", path.display(), choice.key)
                })
            }
        }
    }

    fn named(&mut self, kind: Kind, name: &str, choice: &PluginChoice) -> Result<Entry> {
        let is_wanted = |entry: &&Entry| entry.info.kind == kind && entry.info.name == name;
        if let Some(entry) = self.built_in.iter().find(is_wanted) {
            let pinned = choice
                .key
                .join("sha256")
                .mistake(format!("`{name}` is built in, so it has no digest"))
                .hint("remove `sha256`, or give a `path`");
            return if choice.sha256.is_none() {
                Ok(entry.clone())
            } else {
                Err(self.document.refuse(&pinned).into())
            };
        }
        let (mut seen, mut refused) = (self.built_in.clone(), String::new());
        for folder in std::env::split_paths(&std::env::var_os(SEARCH_PATH).unwrap_or_default()) {
            for library in libraries_in(&folder) {
                match self.load(&library, choice.sha256) {
                    Ok(entries) => seen.extend_from_slice(entries),
                    Err(error) if matches!(error.downcast_ref(), Some(LoadError::NoPlugin)) => {}
                    Err(error) => refused += &format!("\n{}: {error}", library.display()),
                }
            }
            match &seen.iter().filter(is_wanted).collect::<Vec<_>>()[..] {
                [] => {}
                [entry] => return Ok(Entry::clone(entry)),
                _ => bail!(
                    "several libraries in {} hold a {kind} `{name}`. Remove all but one, or choose one by `path`",
                    folder.display()
                ),
            }
        }
        ensure!(
            refused.is_empty(),
            "the {kind} `{name}` is in none of the libraries on {SEARCH_PATH} that can be used. These cannot:{refused}"
        );
        let known = seen
            .iter()
            .filter(|entry| entry.info.kind == kind)
            .map(|entry| entry.info.name.as_str());
        let mistake = choice
            .key
            .mistake(format!("there is no {kind} `{name}`, built in or on {SEARCH_PATH}"));
        Err(self.document.refuse(&mistake.hint(nearest(name, known))).into())
    }

    fn load(&mut self, path: &Path, sha256: Option<Digest>) -> Result<&[Entry]> {
        let key = (path.to_owned(), sha256);
        if !self.loaded.contains_key(&key) {
            let (library, digest) = loader::load(path, sha256)?;
            self.loaded.insert(key.clone(), entries(library, Some((path.to_owned(), digest)))?);
        }
        Ok(&self.loaded[&key])
    }
}

fn libraries_in(folder: &Path) -> BTreeSet<PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    paths
        .filter(|path| path.extension() == Some(std::env::consts::DLL_EXTENSION.as_ref()))
        .collect()
}

fn entries(library: Library, file: Option<(PathBuf, Digest)>) -> Result<Vec<Entry>> {
    Ok(library
        .plugins()?
        .into_iter()
        .map(|info| Entry { library, info, file: file.clone() })
        .collect())
}

/// The one plugin of a library that fits.
fn only(entries: &[Entry], kind: Kind, name: Option<&str>) -> Result<Entry> {
    let mut fitting = entries
        .iter()
        .filter(|entry| entry.info.kind == kind && name.is_none_or(|name| entry.info.name == name));
    let held = entries
        .iter()
        .map(|entry| format!("the {} `{}`", entry.info.kind, entry.info.name))
        .collect::<Vec<_>>()
        .join(", ");
    let first = fitting.next().ok_or_else(|| {
        anyhow!(
            "it holds only {held}. Check the `path` and `name`, and the key that they stand under"
        )
    })?;
    if fitting.next().is_some() {
        bail!("it holds {held}. Choose one with `name`");
    }
    Ok(first.clone())
}
