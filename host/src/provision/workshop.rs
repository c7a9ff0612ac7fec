//! Makes blueprints: takes a snapshot of the sources, builds, and finds the program.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use metewand_protocol::{Digest, json::Object};

use super::executable::{Finder, Resolved, Search};
use super::installed::Surveyed;
use super::probe::Probe;
use super::{Notice, Site, conda, environments};
use crate::manifest::{self, Form, Language, Program};
use crate::plugins::Adapters;
use crate::record::{Failure, Fault, Phase, PluginRecord, Tree};
use crate::worker::variables::{self, Variables};
use crate::worker::{Blueprint, Halted, LAUNCH_ADVICE};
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
    /// By name, and whether the worker is needed and is sandboxed.
    environments: HashMap<(String, bool, bool), Result<PathBuf, String>>,
    /// By the variables before it, whose PATH names the environment, and whether it is sandboxed.
    activations: HashMap<(Variables, bool), Option<Variables>>,
    pub(super) surveyed: Surveyed,
    pub(super) sdks: PathBuf,
}

/// A worker with all else that belongs in its definition.
pub struct Commission<'a> {
    pub declared: &'a manifest::Worker,
    pub adapters: &'a Adapters,
    pub plugins: Vec<PluginRecord>,
    pub rules: Object,
    /// What a program's arguments become with its parameters filled in.
    pub filled: BTreeSet<String>,
    pub threads: usize,
    pub memory_limit: Option<u64>,
    /// False if no attempt will need it, so nothing slow is made for it.
    pub is_needed: bool,
}

/// A worker that can be launched.
#[derive(Default)]
pub(super) struct Ready {
    pub python: Option<PathBuf>,
    /// The variables that select its devices and libraries.
    pub selecting: Variables,
    pub built: Option<Tree>,
    pub command: Vec<String>,
    /// What that command runs in turn, by the user's wish.
    pub programs: Vec<Resolved>,
}

impl Ready {
    /// Where its variables tell programs to load libraries from.
    pub fn library_folders(&self) -> impl Iterator<Item = PathBuf> {
        let names = ["LD_LIBRARY_PATH", "JAVA_HOME", "CLASSPATH", "NODE_PATH", "PERL5LIB"];
        let own = self.python.as_ref().map(|_| "CONDA_PREFIX");
        names.into_iter().chain(own).flat_map(|name| variables::paths_in(&self.selecting, name))
    }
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
            activations: HashMap::new(),
            sdks,
        })
    }

    pub fn blueprint(&mut self, commission: Commission<'a>) -> Halted<Blueprint<'a>> {
        let (store, declared) = (self.site.store, commission.declared);
        let pin = match self.site.pins.and_then(|pins| pins.workers.get(&declared.key.to_string()))
        {
            Some(pin) if pin.definition.plugins == commission.plugins => pin.clone(),
            Some(_) => {
                return Err(anyhow!(
                    "a plugin of `{}` has changed since the submission",
                    declared.key
                )
                .into());
            }
            None => self.pin(&commission)?,
        };
        let selecting = pin.selecting.clone().into_iter().chain(variables::devices()).collect();
        Ok(Blueprint {
            id: store.define(&pin.definition)?,
            adapters: commission.adapters,
            variables: variables::for_worker(
                declared,
                &selecting,
                pin.python.as_deref(),
                commission.threads,
                &self.sdks,
            ),
            secrets: self.site.secrets.clone(),
            private: self.site.private.to_vec(),
            sdks: self.sdks.clone(),
            threads: commission.threads,
            memory_limit: commission.memory_limit,
            declared,
            pin,
        })
    }

    pub(super) fn ready(&mut self, commission: &Commission, sources: &Tree) -> Halted<Ready> {
        let declared = commission.declared;
        let python = self.environment(commission)?;
        let selecting = self.selecting(commission, python.as_deref())?;
        let mut ready = Ready { python, selecting, ..Ready::default() };
        ready.built = self.build(commission, sources, &ready)?;
        let (python, threads) = (ready.python.as_deref(), commission.threads);
        let search = Search {
            files: ready.built.as_ref().unwrap_or(sources),
            variables: &variables::for_worker(
                declared,
                &ready.selecting,
                python,
                threads,
                &self.sdks,
            ),
            python,
            probe: self.probe(commission),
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
            Form::Program(Program { arguments, exit_codes, setup, stdin }) => {
                // One that a parameter names is only known for each attempt.
                let mut resolve = |words: &Vec<String>| {
                    if words[0].contains('{') { Ok(words.clone()) } else { resolve(words) }
                };
                let program = Program {
                    stdin: stdin.clone(),
                    arguments: resolve(arguments)?,
                    exit_codes: exit_codes.clone(),
                    setup: setup.as_ref().map(resolve).transpose()?,
                };
                let brief = serde_json::to_string(&program::Brief {
                    program,
                    threads: commission.threads,
                    timeout: declared.timeout,
                })
                .context("cannot describe a program")?;
                let host =
                    std::env::current_exe().context("cannot find this program's own file")?;
                vec![host.to_string_lossy().into_owned(), program::COMMAND.to_owned(), brief]
            }
        };
        Ok(Ready { command, programs, ..ready })
    }

    pub(super) fn probe<'p>(&self, commission: &'p Commission) -> Probe<'p>
    where
        'w: 'p,
    {
        Probe { commission, site: self.site }
    }

    /// The variables that select the worker's devices and libraries: the caller's, and over those
    /// the ones of its environment.
    fn selecting(&mut self, commission: &Commission, python: Option<&Path>) -> Halted<Variables> {
        let declared = commission.declared;
        let mut selecting = variables::inherited(declared, python);
        if self.site.is_for_slurm {
            selecting = variables::without_devices(&selecting);
        }
        if let Some(python) = python {
            let before = variables::for_build(declared, &selecting, Some(python));
            let deed = "has an environment whose activation scripts did not run under `bash`";
            let fault =
                || Fault::of(declared.role, Failure::LaunchFailed, Phase::Environment, deed);
            let probe = self.probe(commission);
            let activated = (self.activations.entry((before, probe.sandbox().is_some())))
                .or_insert_with_key(|(before, _)| conda::activation(python, before, probe));
            selecting.extend(activated.clone().ok_or_else(fault)?);
        }
        Ok(selecting)
    }

    /// The `python` of the worker's environment, if it has one.
    fn environment(&mut self, commission: &Commission) -> Halted<Option<PathBuf>> {
        let declared = commission.declared;
        let Some(environment) = &declared.environment else { return Ok(None) };
        let probe = self.probe(commission);
        let key = (environment.name.clone(), commission.is_needed, probe.sandbox().is_some());
        let is_first = !self.environments.contains_key(&key);
        if is_first {
            self.environments
                .insert(key.clone(), environments::provide(environment, self.dir, probe)?);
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
