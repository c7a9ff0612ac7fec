//! A worker as it was found at the start of a run. The tasks of a cluster take it over as it is.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use metewand_protocol::Digest;
use serde::{Deserialize, Serialize};

use super::executable::{Resolved, Search};
use super::installed::Installed;
use super::interpreter::Interpreter;
use super::unlisted::{self, Unlisted};
use super::workshop::Ready;
use super::{Commission, Workshop, seen_files};
use crate::record::{Definition, Fault, PluginRecord, Tree, identity};
use crate::worker::variables::{self, Variables, paths_in};
use crate::worker::{Halt, Halted, Secrets, mask_path};

#[derive(Clone, Deserialize, Serialize)]
pub struct Pin {
    pub definition: Definition,
    /// Its identity apart from the files that it is seen to use.
    pub seen_files_key: Digest,
    /// Its environment's.
    pub python: Option<PathBuf>,
    /// The variables that select its libraries, and its devices unless Slurm chooses those.
    pub selecting: Variables,
    /// The files of the benchmark that its function may look for, and that it does not get.
    pub unlisted: Vec<String>,
    /// What to launch, or why nothing can be.
    pub command: Result<Vec<String>, Fault>,
    /// What it needs to read beyond the system's own files: its interpreter's, the SDKs'.
    pub needs: Vec<PathBuf>,
}

/// All that a run has pinned down, by the keys of the manifest.
#[derive(Default, Deserialize, Serialize)]
pub struct Pins {
    pub workers: BTreeMap<String, Pin>,
    pub files: BTreeMap<String, Result<Tree, Fault>>,
}

impl Workshop<'_, '_> {
    pub(super) fn pin(&mut self, commission: &Commission) -> Halted<Pin> {
        let (dir, store, declared) = (self.dir, self.site.store, commission.declared);
        let sources: Tree = declared
            .sources
            .iter()
            .map(|name| Ok((name.clone(), store.snapshot(&dir.join(name))?)))
            .collect::<Result<_>>()?;
        let (ready, fault) = match self.ready(commission, &sources) {
            Ok(ready) => (ready, None),
            Err(Halt::Fault(fault)) => (Ready::default(), Some(*fault)),
            Err(halt) => return Err(halt),
        };
        let python = ready.python.as_deref();
        let variables = &variables::for_worker(
            declared,
            &ready.selecting,
            python,
            commission.threads,
            &self.sdks,
        );
        let files = ready.built.as_ref().unwrap_or(&sources);
        let search = Search { files, variables, python, probe: self.probe(commission) };
        let folders_in = |name| paths_in(variables, name).filter(|it| !it.starts_with(&self.sdks));
        let in_place = declared
            .in_place
            .iter()
            .cloned()
            .chain(["PYTHONPATH", "R_LIBS", "R_LIBS_USER"].into_iter().flat_map(folders_in))
            .collect();
        let library_path: Vec<_> = folders_in("LD_LIBRARY_PATH").collect();
        // A sandbox must not show a file merely because the worker's own code names it.
        let is_users_choice = |found: &Resolved| {
            let (path, words) = (found.command[0].as_str(), declared.form.words());
            let mut folders = paths_in(variables, "PATH").chain(library_path.iter().cloned());
            let others = commission.filled.iter().chain(variables.values()).map(String::as_str);
            folders.any(|folder| Path::new(path).parent() == Some(&folder))
                || words.into_iter().chain(others).any(|word| word.contains(path))
        };
        let mentioned = self.mentioned(commission, &ready.programs, search, &library_path);
        let (chosen, named_in_code): (Vec<_>, Vec<_>) =
            mentioned.into_iter().partition(is_users_choice);
        let programs = [&ready.programs[..], &chosen].concat();
        let mut installed = self.installed(&programs, in_place, search, library_path.clone())?;

        let interpreters: Vec<_> = ready
            .programs
            .iter()
            .flat_map(|program| &program.interpreter)
            .flat_map(Interpreter::needs)
            .collect();
        let is_apart = |path: &PathBuf| {
            path.is_absolute() && !interpreters.iter().any(|folder| path.starts_with(folder))
        };
        let others =
            installed.keys().chain(ready.command.first()).map(PathBuf::from).filter(is_apart);
        let needs = others
            .chain(interpreters.iter().cloned())
            .chain(ready.library_folders())
            .chain([self.sdks.clone()])
            .collect();

        let mut unshared = plugin_files(&commission.plugins, dir);
        unshared.extend(declared.loaded_in_place.iter().cloned());
        installed.extend(self.installed(&named_in_code, unshared, search, library_path)?);
        let mut installed: Installed =
            installed.into_iter().map(|(path, it)| (mask_path(&path, declared), it)).collect();
        installed.insert(
            "Metewand".to_owned(),
            identity(&(env!("CARGO_PKG_VERSION"), self.sdks.file_name())),
        );
        // The locale decides how fast text is sorted and searched, and often with what result.
        installed.extend(
            variables::LOCALE
                .iter()
                .filter(|name| !declared.pass_env.contains(**name))
                .filter_map(|&name| Some((name.to_owned(), identity(variables.get(name)?)))),
        );
        let Unlisted { named, possible } = unlisted::find(declared, files, self.site.benchmark);
        // The worker may have found such a file missing when it was last measured.
        installed.extend(named.iter().map(|name| (name.clone(), identity(&"unlisted"))));
        let mut inherited = variables::inherited(declared, python);
        inherited.retain(|name, value| ready.selecting.get(name) == Some(value));
        let mut definition = Definition {
            inherited,
            role: declared.role,
            form: Some(declared.form.clone()),
            env: declared.env.clone(),
            pass_env: declared.pass_env.clone(),
            passed: Secrets::fingerprint(declared),
            plugins: commission.plugins.clone(),
            rules: commission.rules.clone(),
            built: ready.built,
            installed,
            sources,
        };
        let seen_files_key = identity(&definition);
        definition.installed.extend(seen_files::changed(seen_files_key, store)?);
        Ok(Pin {
            definition,
            seen_files_key,
            python: ready.python,
            selecting: ready.selecting,
            unlisted: named.into_iter().chain(possible).collect(),
            command: fault.map_or(Ok(ready.command), Err),
            needs,
        })
    }
}

/// The files that plugins' options name. A wrapper's script, say, is as much a part of the worker.
fn plugin_files(plugins: &[PluginRecord], dir: &Path) -> Vec<PathBuf> {
    let values = plugins
        .iter()
        .flat_map(|plugin| plugin.options.values())
        .flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    values
        .filter_map(|value| Some(dir.join(value.as_str()?)))
        .filter(|path| path.is_file())
        .collect()
}
