//! A worker's `build`. It runs in a copy of the declared sources, so that it cannot depend
//! unnoticed on a file whose change would not bring it about again.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use metewand_plugin_api::Launch;
use metewand_protocol::Digest;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::executable::{Resolved, Search};
use super::interpreter::Interpreter;
use super::workshop::Ready;
use super::{Commission, Notice, Workshop, errand, lock};
use crate::bundle;
use crate::manifest::{self, plain};
use crate::record::{Failure, Fault, Phase, Tree, identity, short_id};
use crate::store::Memo;
use crate::system::remove_tree;
use crate::worker::{Halted, Secrets, lay_out, manifest_place, variables};

/// Marks a folder, such as Cargo's `target`, whose tool knows what in it is still good.
const CACHE_TAG: &str = "CACHEDIR.TAG";
/// Where a build finds our crates, which are in no registry, beside the manifest's place.
const CRATES: &str = ".metewand-crates";

#[derive(Deserialize, Serialize)]
struct Built {
    /// The sources as the build left them, with what it made.
    files: Tree,
    /// Files from elsewhere that the compiler says it read, such as a path dependency's.
    outside: BTreeMap<PathBuf, Digest>,
}

impl Workshop<'_, '_> {
    /// The worker's files after its build, if it has one.
    pub(super) fn build(
        &mut self,
        commission: &Commission,
        sources: &Tree,
        ready: &Ready,
    ) -> Halted<Option<Tree>> {
        let (declared, store) = (commission.declared, self.site.store);
        let Some(build) = &declared.build else { return Ok(None) };
        let launcher = &commission.adapters.launcher.about.record;
        let inputs = identity(&(
            build,
            sources,
            &declared.env,
            Secrets::fingerprint(declared),
            launcher,
            (&ready.python, &ready.selecting),
            self.site.machine,
            bundle::version_of(&bundle::rust_crates()),
        ));
        let key = identity(&("build", inputs, &declared.form));
        let is_unchanged = |(path, digest): (&PathBuf, &Digest)| {
            store.digest_of(path).is_ok_and(|now| now == *digest)
        };
        if let Some(built) = store
            .recall::<Built>(Memo::Build, key)?
            .filter(|_| !(self.site.fresh && commission.is_needed))
            .filter(|built| built.outside.iter().all(is_unchanged) && store.holds(&built.files))
        {
            return Ok(Some(built.files));
        }
        if !commission.is_needed {
            return Err(failure(declared, "is not built yet").into());
        }

        // A tool's cache does not notice that a variable selects another library.
        let libraries = variables::without_devices(&ready.selecting);
        let home = self.site.cache.join("builds").join(short_id(&(
            self.dir,
            build,
            &declared.env,
            &libraries,
            launcher,
        )));
        if !self.builds.contains_key(&home) {
            self.locks.push(lock(&home)?);
        }
        let root = home.join("tree");
        let last = self.builds.get(&home).filter(|(last, _)| *last == inputs).cloned();
        let (place, fault) = match last {
            Some((_, fault)) => (manifest_place(sources, self.dir, &root), fault),
            None => self.run_build(commission, build, sources, ready, &root)?,
        };
        self.builds.insert(home, (inputs, fault.clone()));
        if let Some(fault) = fault {
            return Err(Fault { role: Some(declared.role), ..fault }.into());
        }
        let built = self
            .collect(declared, &root, &place)
            .with_context(|| format!("cannot take up the build of `{}`", declared.key))?;
        store.remember(Memo::Build, key, &built)?;
        Ok(Some(built.files))
    }

    /// Gives the manifest's place below `root`, and the fault if the build failed.
    fn run_build(
        &mut self,
        commission: &Commission,
        build: &[String],
        sources: &Tree,
        ready: &Ready,
        root: &Path,
    ) -> Halted<(PathBuf, Option<Fault>)> {
        let declared = commission.declared;
        (self.site.announce)(Notice::Making(format!("the build of {}", declared.key)))?;
        clean(root).with_context(|| format!("cannot clean {}", root.display()))?;
        let place = lay_out(sources, self.dir, root, self.site.store)?;
        bundle::unpack(&bundle::rust_crates(), &place.join(CRATES))?;
        let (python, probe) = (ready.python.as_deref(), self.probe(commission));
        let environment = variables::for_build(declared, &ready.selecting, python);
        let search = Search { files: sources, variables: &environment, python, probe };
        let resolved = self.finder.resolve(build, search);
        let launched = resolved.map_err(metewand_plugin_api::Error::new).and_then(
            |Resolved { mut command, interpreter }| {
                command[0] = place.join(&command[0]).to_string_lossy().into_owned();
                commission.adapters.launcher.instance.launch(Launch {
                    environment,
                    read_only: interpreter
                        .iter()
                        .flat_map(Interpreter::needs)
                        .chain(ready.library_folders())
                        .collect(),
                    writable: vec![root.to_owned()],
                    private: self.site.private.to_vec(),
                    ..Launch::new(declared.role, command, place.clone())
                })
            },
        );
        let outcome = errand::await_success(launched, self.site.secrets, self.site.signals)?;
        let fault = outcome
            .err()
            .map(|how| failure(declared, &format!("could not be built: `build` {how}")));
        fault
            .iter()
            .try_for_each(|fault| (self.site.announce)(Notice::Failed(&declared.key, fault)))?;
        Ok((place, fault))
    }

    fn collect(&self, declared: &manifest::Worker, root: &Path, place: &Path) -> Result<Built> {
        let store = self.site.store;
        let up = "../".repeat(place.components().count() - root.components().count());
        let mut built = Built { files: Tree::new(), outside: BTreeMap::new() };
        for name in declared
            .form
            .words()
            .into_iter()
            .map(Path::new)
            .filter(|name| name.is_relative() && is_file_below(&place.join(name), root))
        {
            built.files.insert(plain(name), store.snapshot(&place.join(name))?);
        }
        for entry in WalkDir::new(root).into_iter().filter_entry(|entry| {
            entry.file_name() != CRATES
                && cache_depth(entry.path(), root).is_none_or(|depth| depth <= 2)
        }) {
            let path = entry?.into_path();
            if !is_file_below(&path, root) {
                continue;
            }
            if path.extension().is_some_and(|extension| extension == "d") {
                let rule =
                    shlex::split(&String::from_utf8_lossy(&fs::read(&path)?)).unwrap_or_default();
                for input in rule.into_iter().map(PathBuf::from).filter(|input| {
                    input.is_absolute() && !input.starts_with(root) && input.is_file()
                }) {
                    built.outside.insert(input.clone(), store.digest_of(&input)?);
                }
            }
            if cache_depth(&path, root).is_none() {
                let name = path.strip_prefix(place).map(plain).or_else(|_| {
                    path.strip_prefix(root).map(|name| format!("{up}{}", plain(name)))
                })?;
                built.files.insert(name, store.snapshot(&path)?);
            }
        }
        Ok(built)
    }
}

/// A link is followed only within `root`, or a sandboxed build could have us read it any file.
fn is_file_below(path: &Path, root: &Path) -> bool {
    path.canonicalize().is_ok_and(|path| path.starts_with(root) && path.is_file())
}

/// How far `path` lies within a tool's cache, if it does.
fn cache_depth(path: &Path, root: &Path) -> Option<usize> {
    path.ancestors()
        .take_while(|folder| *folder != root)
        .position(|folder| folder.join(CACHE_TAG).exists())
}

/// Removes all that an earlier build left, but for the inner parts of tools' caches. Cargo's
/// finished programs lie two deep in its cache, and it puts back those that are still good.
fn clean(root: &Path) -> io::Result<()> {
    for entry in WalkDir::new(root).contents_first(true).into_iter().flatten().collect::<Vec<_>>() {
        match (cache_depth(entry.path(), root), entry.file_type().is_dir()) {
            (None | Some(2), false) => remove_tree(entry.path())?,
            // It stays if it holds a cache.
            (None, true) => _ = fs::remove_dir(entry.path()),
            _ => {}
        }
    }
    Ok(())
}

fn failure(declared: &manifest::Worker, deed: &str) -> Fault {
    Fault::of(declared.role, Failure::LaunchFailed, Phase::Build, deed)
        .advice("`build` runs in a copy of the worker's sources. If it misses a file, list that under `sources`.")
}
