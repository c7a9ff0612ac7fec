//! Makes blueprints: takes a snapshot of the sources, builds, and finds the program.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use metewand_protocol::{Digest, json::Object};

use super::executable::{Finder, Resolved, Search};
use super::installed::Surveyed;
use super::{Notice, Site, environments};
use crate::manifest::{self, Form, Language, Program};
use crate::plugins::Adapters;
use crate::record::{Failure, Fault, Phase, PluginRecord, Tree};
use crate::worker::{Blueprint, Halted, LAUNCH_ADVICE, Secrets, variables};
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
    pub built: Option<Tree>,
    pub command: Vec<String>,
    /// What that command runs in turn, by the user's wish.
    pub programs: Vec<Resolved>,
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
        Ok(Blueprint {
            id: store.define(&pin.definition)?,
            adapters: commission.adapters,
            variables: variables::for_worker(
                declared,
                pin.python.as_deref(),
                commission.threads,
                &self.sdks,
            ),
            secrets: Secrets::of(declared),
            private: self.site.private.to_vec(),
            threads: commission.threads,
            memory_limit: commission.memory_limit,
            declared,
            pin,
        })
    }

    pub(super) fn ready(&mut self, commission: &Commission, sources: &Tree) -> Halted<Ready> {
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
