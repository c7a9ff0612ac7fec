//! A declared worker, pinned down at the start of a run: its program, variables and sources.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use metewand_protocol::{Digest, Role, json::Object};

use super::{Interpreters, Secrets, environment};
use crate::manifest;
use crate::plugins::{About, Adapters};
use crate::record::{Definition, Failure, Fault, Phase, Tree};
use crate::store::Store;

pub const LAUNCH_ADVICE: &str = "The first word of `command` must be an executable for this machine: \
    one on the PATH, or a path relative to the manifest.";

pub struct Blueprint<'a> {
    pub declared: &'a manifest::Worker,
    pub adapters: &'a Adapters,
    pub definition: Definition,
    pub id: Digest,
    pub variables: BTreeMap<String, String>,
    pub secrets: Secrets,
    /// What to launch, or why nothing can be.
    pub command: Result<Vec<String>, Fault>,
    dir: &'a Path,
    working_dir: Mutex<Option<PathBuf>>,
}

impl<'a> Blueprint<'a> {
    #[expect(clippy::too_many_arguments)]
    pub fn new<'p>(
        declared: &'a manifest::Worker,
        dir: &'a Path,
        threads: usize,
        adapters: &'a Adapters,
        plugins: impl Iterator<Item = &'p About>,
        rules: Object,
        interpreters: &mut Interpreters,
        store: &Store,
    ) -> Result<Self> {
        let variables = environment::variables(declared, threads);
        let command = interpreters.resolve(
            &declared.command,
            dir,
            variables.get("PATH").map_or("", String::as_str),
        );
        let in_place = command
            .iter()
            .flatten()
            .filter(|word| Path::new(word).is_absolute() && Path::new(word).is_file());
        let definition = Definition {
            role: declared.role,
            command: declared.command.clone(),
            sources: declared
                .sources
                .iter()
                .map(|name| Ok((name.clone(), store.snapshot(&dir.join(name))?)))
                .collect::<Result<Tree>>()?,
            installed: in_place
                .map(|path| Ok((path.clone(), store.digest_of(Path::new(path))?)))
                .collect::<Result<_>>()?,
            env: declared.env.clone(),
            pass_env: declared.pass_env.clone(),
            plugins: plugins.map(|about| about.record.clone()).collect(),
            rules,
        };
        Ok(Self {
            id: store.define(&definition)?,
            command: command.map_err(|why| {
                Fault::of(
                    declared.role,
                    Failure::LaunchFailed,
                    Phase::Launch,
                    format!("could not be started: {why}")).advice(LAUNCH_ADVICE)
            }),
            secrets: Secrets::of(declared),
            working_dir: Mutex::default(),
            declared,
            adapters,
            definition,
            variables,
            dir,
        })
    }

    pub fn role(&self) -> Role {
        self.declared.role
    }

    /// The manifest's place in the private copy of the sources, which is made below `root` when
    /// first asked for.
    pub fn working_dir(&self, root: &Path, store: &Store) -> Result<PathBuf> {
        let mut made = self.working_dir.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        if let Some(dir) = &*made {
            return Ok(dir.clone());
        }
        // Sources such as `../shared/lib.py` need as many folders above as they climb.
        let climb = self
            .definition
            .sources
            .keys()
            .map(|name| name.split('/').filter(|part| *part == "..").count())
            .max()
            .unwrap_or(0);
        let mut names: Vec<_> = self.dir.iter().skip(1).collect();
        while names.len() < climb {
            names.insert(0, "_".as_ref());
        }
        let dir = root.join(names[names.len() - climb..].iter().collect::<PathBuf>());
        crate::system::private_folder(&dir)?;
        store.check_out(&self.definition.sources, &dir)?;
        Ok(made.insert(dir).clone())
    }
}
