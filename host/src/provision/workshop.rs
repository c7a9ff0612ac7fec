//! Makes blueprints: takes a snapshot of the sources, builds, and finds the program.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use metewand_protocol::{Digest, json::Object};

use super::executable::{Finder, Resolved, Search};
use super::installed::Surveyed;
use super::interpreter::Interpreter;
use super::{Libraries, Notice, Site, environments};
use crate::manifest::{self, Form, Language, Program};
use crate::plugins::Adapters;
use crate::record::{Definition, Failure, Fault, Phase, PluginRecord, Tree, identity};
use crate::worker::{Blueprint, Halt, Halted, LAUNCH_ADVICE, Secrets, variables};
use crate::{bundle, program};

pub struct Workshop<'a, 'w> {
    /// The manifest's folder.
    pub(super) dir: &'a Path,
    pub(super) site: Site<'w>,
    pub(super) finder: Finder<'a>,
    /// For each build folder, the build that was last made there in this run, and its fault.
    pub(super) builds: HashMap<PathBuf, (Digest, Option<Fault>)>,
    /// They keep other runs of the same benchmark out of those folders meanwhile.
    pub(super) locks: Vec<std::fs::File>,
    environments: HashMap<(String, bool), Result<PathBuf, String>>,
    pub(super) surveyed: Surveyed,
    sdks: PathBuf,
}

/// A worker with all else that belongs in its definition.
pub struct Commission<'a> {
    pub declared: &'a manifest::Worker,
    pub adapters: &'a Adapters,
    pub plugins: Vec<PluginRecord>,
    pub rules: Object,
    pub threads: usize,
    pub memory_limit: Option<u64>,
    /// False if no attempt will need it, so nothing slow is made for it.
    pub is_needed: bool,
}

/// A worker that can be launched.
#[derive(Default)]
struct Ready {
    python: Option<PathBuf>,
    built: Option<Tree>,
    command: Vec<String>,
    /// What that command runs in turn, by the user's wish.
    programs: Vec<Resolved>,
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
            surveyed: Surveyed::default(),
            environments: HashMap::new(),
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
        let (ready, fault) = match self.ready(&commission, &sources) {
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
            variables
                .get(name)
                .into_iter()
                .flat_map(std::env::split_paths)
                .filter(|path| path.is_absolute() && !path.starts_with(&self.sdks))
                .collect::<Vec<_>>()
        };
        let in_place = [
            declared.in_place.iter().cloned().collect(),
            folders_in("PYTHONPATH"),
            folders_in("R_LIBS"),
            folders_in("R_LIBS_USER"),
        ]
        .concat();
        let library_path = folders_in("LD_LIBRARY_PATH");
        let mut installed = self.installed(&ready.programs, in_place, search, library_path)?;

        let interpreters: Vec<_> = ready
            .programs
            .iter()
            .flat_map(|program| &program.interpreter)
            .flat_map(Interpreter::needs)
            .collect();
        let others =
            installed.keys().chain(ready.command.first()).map(PathBuf::from).filter(|path| {
                path.is_absolute() && !interpreters.iter().any(|folder| path.starts_with(folder))
            });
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
        let mut definition = Definition {
            role: declared.role,
            form: Some(declared.form.clone()),
            env: declared.env.clone(),
            pass_env: declared.pass_env.clone(),
            passed: Secrets::fingerprint(declared),
            plugins: commission.plugins,
            rules: commission.rules,
            built: ready.built,
            installed,
            sources,
        };
        let (libraries, changed) = Libraries::recall(identity(&definition), store)?;
        definition.installed.extend(changed);
        Ok(Blueprint {
            id: store.define(&definition)?,
            adapters: commission.adapters,
            secrets: Secrets::of(declared),
            command: fault.map_or(Ok(ready.command), Err),
            private: self.site.private.to_vec(),
            threads: commission.threads,
            memory_limit: commission.memory_limit,
            variables,
            needs,
            libraries,
            declared,
            definition,
        })
    }

    fn ready(&mut self, commission: &Commission, sources: &Tree) -> Halted<Ready> {
        let declared = commission.declared;
        let python = self.environment(commission)?;
        let built = self.build(commission, sources, python.as_deref())?;
        let variables =
            variables::for_worker(declared, python.as_deref(), commission.threads, &self.sdks);
        let search = Search {
            files: built.as_ref().unwrap_or(sources),
            path: &variables["PATH"],
            python: python.as_deref(),
        };
        let mut programs = Vec::new();
        let mut resolve = |words: &[String]| {
            let unstartable = |why| {
                Fault::of(
                    declared.role,
                    Failure::LaunchFailed,
                    Phase::Launch,
                    format!("could not be started: {why}"),
                )
                .advice(LAUNCH_ADVICE)
            };
            let resolved = self.finder.resolve(words, search).map_err(unstartable)?;
            programs.push(resolved.clone());
            Ok::<_, Fault>(resolved.command)
        };
        let command = match &declared.form {
            Form::Command(command) => resolve(command)?,
            Form::Function { function, setup } => {
                let sdk = |script: &str| self.sdks.join(script).to_string_lossy().into_owned();
                let start = match function.language {
                    Language::Python => {
                        vec!["python3".to_owned(), sdk("python/metewand/_functions/__main__.py")]
                    }
                    Language::R => vec![
                        "Rscript".to_owned(),
                        "--vanilla".to_owned(),
                        sdk("r/serve-function.R"),
                    ],
                };
                let references = [function].into_iter().chain(setup).map(ToString::to_string);
                resolve(
                    &start
                        .into_iter()
                        .chain([declared.role.to_string()])
                        .chain(references)
                        .collect::<Vec<_>>(),
                )?
            }
            Form::Program(Program { arguments, exit_codes, setup }) => {
                // One that a parameter names is only known for each attempt.
                let mut resolve = |words: &Vec<String>| {
                    if words[0].contains('{') { Ok(words.clone()) } else { resolve(words) }
                };
                let program = Program {
                    arguments: resolve(arguments)?,
                    exit_codes: exit_codes.clone(),
                    setup: setup.as_ref().map(resolve).transpose()?,
                };
                let brief =
                    serde_json::to_string(&program::Brief { program, threads: commission.threads })
                        .context("cannot describe a program")?;
                let host =
                    std::env::current_exe().context("cannot find this program's own file")?;
                vec![host.to_string_lossy().into_owned(), program::COMMAND.to_owned(), brief]
            }
        };
        Ok(Ready { python, built, command, programs })
    }

    /// The `python` of the worker's environment, if it has one.
    fn environment(&mut self, commission: &Commission) -> Halted<Option<PathBuf>> {
        let declared = commission.declared;
        let Some(environment) = &declared.environment else { return Ok(None) };
        let key = (environment.name.clone(), commission.is_needed);
        let is_first = !self.environments.contains_key(&key);
        if is_first {
            self.environments.insert(
                key.clone(),
                environments::provide(environment, self.dir, self.site, commission.is_needed)?,
            );
        }
        let why = match &self.environments[&key] {
            Ok(python) => return Ok(Some(python.clone())),
            Err(why) => why,
        };
        let fault = Fault::of(
            declared.role,
            Failure::LaunchFailed,
            Phase::Environment,
            format!("has no environment `{}`: {why}", environment.name),
        );
        if is_first && commission.is_needed {
            (self.site.announce)(Notice::Failed(&declared.key, &fault))?;
        }
        Err(fault.advice("Mend the environment's table, or install the tool that it needs.").into())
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
