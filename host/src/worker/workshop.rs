//! Makes blueprints: takes a snapshot of the sources, builds, and finds the program.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use metewand_protocol::{Digest, json::Object};

use super::blueprint::LAUNCH_ADVICE;
use super::executable::{Finder, Resolved};
use super::python::Python;
use super::{Blueprint, Halt, Halted, Secrets, environment};
use crate::plugins::Adapters;
use crate::record::{Definition, Failure, Fault, Phase, PluginRecord, Tree};
use crate::store::Store;
use crate::system::Signals;
use crate::{bundle, manifest};

pub struct Workshop<'a, 'w> {
    /// The manifest's folder.
    pub(super) dir: &'a Path,
    pub(super) site: Site<'w>,
    pub(super) finder: Finder<'a>,
    /// For each build folder, the build that was last made there in this run, and its fault.
    pub(super) builds: HashMap<PathBuf, (Digest, Option<Fault>)>,
    /// They keep other runs of the same benchmark out of those folders meanwhile.
    pub(super) locks: Vec<std::fs::File>,
    sdks: PathBuf,
}

/// What a workshop borrows from the run.
#[derive(Clone, Copy)]
pub struct Site<'w> {
    pub store: &'w Store,
    pub signals: &'w Signals,
    /// Holds what is made once and serves many runs.
    pub cache: &'w Path,
    pub machine: &'w str,
    /// Folders that a confined worker must not see into.
    pub private: &'w [PathBuf],
    /// Told what is being made, and why that failed.
    pub announce: &'w dyn Fn(Notice) -> Result<()>,
}

pub enum Notice<'a> {
    Making(String),
    Failed(&'a manifest::Key, &'a Fault),
}

/// A worker with all else that belongs in its definition.
pub struct Commission<'a> {
    pub declared: &'a manifest::Worker,
    pub adapters: &'a Adapters,
    pub plugins: Vec<PluginRecord>,
    pub rules: Object,
    pub threads: usize,
    /// False if no attempt will need it, so nothing slow is made for it.
    pub is_needed: bool,
}

impl<'a, 'w> Workshop<'a, 'w> {
    pub fn new(dir: &'a Path, site: Site<'w>) -> Result<Self> {
        let files = bundle::interpreted_sdks();
        let sdks = site.cache.join(format!("sdk-{}", bundle::version_of(&files)));
        bundle::unpack(&files, &sdks)?;
        Ok(Self {
            dir,
            site,
            finder: Finder::new(dir),
            builds: HashMap::new(),
            locks: Vec::new(),
            sdks,
        })
    }

    pub fn blueprint(&mut self, commission: Commission<'a>) -> Halted<Blueprint<'a>> {
        let (dir, store, declared) = (self.dir, self.site.store, commission.declared);
        let sources: Tree = declared
            .sources
            .iter()
            .map(|name| Ok((name.clone(), store.snapshot(&dir.join(name))?)))
            .collect::<Result<_>>()?;
        let variables = environment::for_worker(declared, commission.threads, &self.sdks);
        let (built, command) = match self.build(&commission, &sources) {
            Ok(built) => {
                let command =
                    self.resolve(declared, built.as_ref().unwrap_or(&sources), &variables["PATH"]);
                (built, command)
            }
            Err(Halt::Fault(fault)) => (None, Err(*fault)),
            Err(halt) => return Err(halt),
        };
        let mut needs = vec![self.sdks.clone()];
        let command = command.map(|Resolved { command, python }| {
            needs.extend(python.iter().flat_map(Python::needs));
            command
        });
        let in_place: Vec<_> = command
            .iter()
            .flatten()
            .map(PathBuf::from)
            .filter(|path| path.is_absolute() && path.is_file())
            .collect();
        needs.extend(in_place.iter().cloned());
        // A wrapper's script, say, is as much a part of the worker.
        let options = commission.plugins.iter().flat_map(|plugin| plugin.options.values());
        let of_plugins = options
            .flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
            .filter_map(|value| Some(dir.join(value.as_str()?)));
        let in_place = in_place.into_iter().chain(of_plugins.filter(|path| path.is_file()));
        let definition = Definition {
            role: declared.role,
            command: declared.command.clone(),
            installed: in_place
                .map(|path| Ok((path.to_string_lossy().into_owned(), store.digest_of(&path)?)))
                .collect::<Result<_>>()?,
            env: declared.env.clone(),
            pass_env: declared.pass_env.clone(),
            plugins: commission.plugins,
            rules: commission.rules,
            sources,
            built,
        };
        Ok(Blueprint {
            id: store.define(&definition)?,
            adapters: commission.adapters,
            secrets: Secrets::of(declared),
            private: self.site.private.to_vec(),
            needs,
            working_dir: Default::default(),
            declared,
            definition,
            variables,
            command,
            dir,
        })
    }

    fn resolve(
        &mut self,
        declared: &manifest::Worker,
        files: &Tree,
        search_path: &str,
    ) -> Result<Resolved, Fault> {
        self.finder.resolve(&declared.command, files, search_path).map_err(|why| {
            Fault::of(
                declared.role,
                Failure::LaunchFailed,
                Phase::Launch,
                format!("could not be started: {why}"),
            )
            .advice(LAUNCH_ADVICE)
        })
    }
}
