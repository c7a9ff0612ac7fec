//! A worker as it was found at the start of a run. The tasks of a cluster take it over as it is.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use metewand_protocol::Digest;
use serde::{Deserialize, Serialize};

use super::executable::Search;
use super::interpreter::Interpreter;
use super::workshop::Ready;
use super::{Commission, Workshop, seen_files};
use crate::record::{Definition, Fault, PluginRecord, Tree, identity};
use crate::worker::{Halt, Halted, Secrets, variables};

#[derive(Clone, Deserialize, Serialize)]
pub struct Pin {
    pub definition: Definition,
    /// Its identity apart from the files that it is seen to use.
    pub seen_files_key: Digest,
    /// Its environment's.
    pub python: Option<PathBuf>,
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
        let variables = variables::for_worker(
            declared,
            ready.python.as_deref(),
            commission.threads,
            &self.sdks,
        );
        let search = Search {
            files: ready.built.as_ref().unwrap_or(&sources),
            path: &variables["PATH"],
            python: ready.python.as_deref(),
        };
        let folders_in = |name: &str| {
            let folders = variables.get(name).into_iter().flat_map(std::env::split_paths);
            folders
                .filter(|path| path.is_absolute() && !path.starts_with(&self.sdks))
                .collect::<Vec<_>>()
        };
        let in_place = declared
            .in_place
            .iter()
            .cloned()
            .chain(["PYTHONPATH", "R_LIBS", "R_LIBS_USER"].into_iter().flat_map(folders_in))
            .collect();
        let library_path = folders_in("LD_LIBRARY_PATH");
        let mentioned = self.mentioned(commission, &ready.programs, search, &library_path);
        let programs = [&ready.programs[..], &mentioned].concat();
        let mut installed = self.installed(&programs, in_place, search, library_path)?;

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
        let needs = others.chain(interpreters.iter().cloned()).chain([self.sdks.clone()]).collect();

        installed.extend(self.installed(
            &[],
            plugin_files(&commission.plugins, dir),
            search,
            Vec::new(),
        )?);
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
        let mut definition = Definition {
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
