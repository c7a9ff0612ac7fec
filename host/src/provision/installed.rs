//! What a worker uses where it is installed: programs, their shared libraries, and packages.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;
use lddtree::DependencyAnalyzer;
use metewand_protocol::Digest;
use rayon::prelude::*;

use super::Workshop;
use super::executable::{Resolved, Search};
use crate::manifest::plain;
use crate::system::{Reach, tree_stamp};
use crate::worker::variables::paths_in;

/// By path, something that changes when the file or folder does.
pub type Installed = BTreeMap<String, Digest>;

/// What has been looked at in this run.
#[derive(Default)]
pub struct Surveyed {
    packages: HashMap<PathBuf, Installed>,
    libraries: HashMap<(PathBuf, Vec<PathBuf>), Vec<PathBuf>>,
}

impl Workshop<'_, '_> {
    /// `in_place` are the further files and folders that the worker names.
    pub(super) fn installed(
        &mut self,
        programs: &[Resolved],
        in_place: Vec<PathBuf>,
        search: Search,
        library_path: Vec<PathBuf>,
    ) -> Result<Installed> {
        let mut installed = Installed::new();
        let mut files = BTreeSet::new();
        for Resolved { command, interpreter } in programs {
            let program = Path::new(&command[0]);
            // After Python and its options comes the tool itself, if that is a script.
            let words = command.iter().filter(|word| !word.starts_with('-'));
            let named = words.take(if interpreter.is_some() { 2 } else { 1 });
            files.extend(named.map(PathBuf::from).filter(|path| {
                path.is_absolute() && path.is_file() && !path.starts_with(&self.sdks)
            }));
            if let Some(interpreter) = interpreter {
                let first = paths_in(search.variables, "PYTHONPATH");
                installed.extend(self.packages(first.chain(interpreter.package_folders())));
            }
            // An interpreter lives long enough for its libraries to be seen as it loads them.
            if interpreter.is_none() {
                installed.extend(
                    self.libraries(program, search, &library_path)?
                        .iter()
                        .map(|library| stamped(library, self.dir, Reach::Everything)),
                );
            }
        }
        for path in in_place.into_iter().chain(files) {
            if path.is_file() {
                installed
                    .insert(path.to_string_lossy().into_owned(), self.site.store.digest_of(&path)?);
            } else if path.is_dir() {
                installed.extend([stamped(&path, self.dir, Reach::Modules)]);
            }
        }
        Ok(installed)
    }

    /// The packages of `folders`. Of a Python package that is in several, only the first has its
    /// version on record, since that is the one which is imported.
    fn packages(&mut self, folders: impl Iterator<Item = PathBuf>) -> Installed {
        let (mut installed, mut seen) = (Installed::new(), BTreeSet::new());
        for folder in folders.filter(|folder| !folder.starts_with(&self.sdks)) {
            let found = self.surveyed.packages.entry(folder);
            let mut found = found.or_insert_with_key(|folder| packages(folder, self.dir)).clone();
            found.retain(|path, _| {
                let record = path.strip_suffix(".dist-info").and_then(|it| it.rsplit('/').next());
                record.is_none_or(|record| {
                    seen.insert(record.split('-').next().map(str::to_lowercase))
                })
            });
            installed.extend(found);
        }
        installed
    }

    /// The shared libraries that the system's loader would give `program`, found without running it.
    fn libraries(
        &mut self,
        program: &Path,
        search: Search,
        library_path: &[PathBuf],
    ) -> Result<Vec<PathBuf>> {
        let analyze = |file: &Path| {
            let tree = DependencyAnalyzer::new("/".into())
                .library_paths(library_path.to_vec())
                .analyze(file);
            let libraries = tree
                .into_iter()
                .flat_map(|tree| tree.libraries.into_values())
                .filter(|library| library.found());
            libraries.map(|library| library.path).collect::<Vec<_>>()
        };
        match search.files.get(&plain(program)) {
            // It was built, so only the store has it.
            Some(file)
                if !self
                    .site
                    .store
                    .digest_of(&self.dir.join(program))
                    .is_ok_and(|digest| digest == file.sha256) =>
            {
                let copy = tempfile::NamedTempFile::new()?;
                self.site.store.copy_payload(file.sha256, copy.as_file())?;
                Ok(analyze(copy.path()))
            }
            _ => Ok(self
                .surveyed
                .libraries
                .entry((self.dir.join(program), library_path.to_vec()))
                .or_insert_with_key(|(file, _)| analyze(file))
                .clone()),
        }
    }
}

fn stamped(path: &Path, benchmark: &Path, reach: Reach) -> (String, Digest) {
    (path.to_string_lossy().into_owned(), tree_stamp(path, benchmark, reach))
}

/// Each package of a folder on an interpreter's path, and the sources of the editable ones.
fn packages(folder: &Path, benchmark: &Path) -> Installed {
    let entries: Vec<_> = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| !path.ends_with("__pycache__"))
        .collect();
    let is_of_an_installer = folder.ends_with("conda-meta")
        || entries.iter().any(|path| {
            path.extension().is_some_and(|extension| extension == "dist-info")
                || path.join("Meta/package.rds").exists()
        });
    if !is_of_an_installer || benchmark.starts_with(folder) {
        // A project's own folder, in which more than its modules may change.
        return Installed::from_iter(
            (!entries.is_empty() || folder.is_file())
                .then(|| stamped(folder, benchmark, Reach::Modules)),
        );
    }
    let editable = entries
        .iter()
        .filter_map(|entry| editable_source(entry))
        .map(|source| stamped(&source, benchmark, Reach::Modules));
    let installed: Vec<_> =
        entries.par_iter().map(|entry| stamped(entry, benchmark, Reach::Everything)).collect();
    installed.into_iter().chain(editable).collect()
}

fn editable_source(entry: &Path) -> Option<PathBuf> {
    let origin: serde_json::Value =
        serde_json::from_slice(&std::fs::read(entry.join("direct_url.json")).ok()?).ok()?;
    let path = origin["url"]
        .as_str()
        .filter(|_| origin["dir_info"]["editable"] == true)?
        .strip_prefix("file://")?;
    Some(percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned().into())
}
