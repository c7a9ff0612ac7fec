//! Makes each of `[environments]` once, in the cache, where benchmarks share them.

mod requirements;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use metewand_plugin_api::{Launch, local};
use metewand_protocol::{Digest, Role};

use super::interpreter::Interpreter;
use super::{Notice, Site, errand, lock};
use crate::manifest::Environment;
use crate::record::{identity, short_id};
use crate::system::{Reach, remove_tree, tree_stamp};
use crate::worker::{Halted, Secrets};
use requirements::{is_branch, local_path};

/// Written last. It holds the state of the local requirements as they were installed.
const COMPLETE: &str = "complete";

/// The interpreter's path within an environment's folder.
const PYTHON: &str = "env/bin/python";

/// Why an environment cannot be had.
type Made<T> = Halted<Result<T, String>>;

/// The environment's `python`, which need not exist if it is of conda packages alone. Its other
/// programs lie beside that. Unless `may_make`, only one that is up to date is found.
pub fn provide(environment: &Environment, dir: &Path, site: Site, may_make: bool) -> Made<PathBuf> {
    let base = match environment.python.as_deref().map(|python| existing(python, dir)).transpose() {
        Ok(Some(python)) if environment.pip.is_empty() => return Ok(Ok(python)),
        Ok(None) if environment.conda.is_empty() => existing(Path::new("python3"), dir).ok(),
        Ok(base) => base,
        Err(why) => return Ok(Err(why)),
    };
    let requirements = requirements::expanded(&environment.pip, dir);
    let local: BTreeMap<_, _> = requirements
        .iter()
        .filter_map(|requirement| local_path(requirement, dir))
        .map(|path| (path.clone(), tree_stamp(&path, dir, Reach::Project)))
        .collect();
    let home = site.cache.join("environments").join(short_id(&(
        &base,
        &requirements,
        &environment.conda,
        local.keys().collect::<Vec<_>>(),
    )));
    let _lock = lock(&home)?;
    let installed =
        fs::read_to_string(home.join(COMPLETE)).ok().and_then(|state| state.parse::<Digest>().ok());
    let follows_git = requirements.iter().any(|requirement| is_branch(requirement));
    if installed == Some(identity(&local)) && !(follows_git && may_make) {
        return Ok(Ok(home.join(PYTHON)));
    }
    if !may_make {
        return Ok(Err("it is not made yet".to_owned()));
    }
    (site.announce)(Notice::Making(format!("the environment {}", environment.name)))?;
    let steps = match steps(
        environment,
        base.as_deref(),
        &home,
        installed.map(|state| state != identity(&local)),
    ) {
        Ok(steps) => steps,
        Err(why) => return Ok(Err(why)),
    };
    remove_tree(&home.join(if installed.is_some() { COMPLETE } else { "env" }))
        .context("cannot clear the environment's folder")?;
    for step in steps {
        let tool = Path::new(&step[0]).file_name().unwrap_or_default().display().to_string();
        // These tools are configured by the caller's variables: indexes, proxies, certificates.
        let environment = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect();
        let launch =
            Launch { environment, ..Launch::new(Role::Implementation, step, dir.to_owned()) };
        if let Err(how) =
            errand::await_success(local::spawn(launch), &Secrets::default(), site.signals)?
        {
            return Ok(Err(format!("`{tool}` {how}")));
        }
    }
    // Taken anew, since building a local package may write beside its sources.
    let local: BTreeMap<_, _> = local
        .into_keys()
        .map(|path| (path.clone(), tree_stamp(&path, dir, Reach::Project)))
        .collect();
    fs::write(home.join(COMPLETE), identity(&local).to_string())
        .context("cannot mark the environment as complete")?;
    Ok(Ok(home.join(PYTHON)))
}

/// `local_has_changed` is None for an environment that does not exist yet.
fn steps(
    environment: &Environment,
    base: Option<&Path>,
    home: &Path,
    local_has_changed: Option<bool>,
) -> Result<Vec<Vec<String>>, String> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let words = |words: &[&str]| words.iter().map(|word| word.to_string()).collect::<Vec<_>>();
    let (prefix, python) = (text(&home.join("env")), text(&home.join(PYTHON)));
    let uv = || {
        tool(
            &["uv"],
            "`pip` needs uv: install it with `pip install uv`, or see https://docs.astral.sh/uv",
        )
    };
    let mut steps = Vec::new();
    if local_has_changed.is_none() && environment.conda.is_empty() {
        steps.push(words(&[
            &uv()?,
            "venv",
            "--no-project",
            "--python",
            &base.map_or("python3".to_owned(), text),
            &prefix,
        ]));
    } else if local_has_changed.is_none() {
        let conda = tool(
            &["micromamba", "mamba", "conda"],
            "`conda` needs micromamba, mamba or conda: see https://mamba.readthedocs.io",
        )?;
        let python = (!environment.pip.is_empty()).then(|| "python>=3.11".to_owned());
        let create = words(&[
            &conda,
            "create",
            "--yes",
            "--prefix",
            &prefix,
            "--override-channels",
            "--channel",
            "conda-forge",
        ]);
        steps.push(
            create.into_iter().chain(environment.conda.iter().cloned()).chain(python).collect(),
        );
    }
    if !environment.pip.is_empty() {
        // Compiled now, or each worker's first import would pay for it.
        let mut install =
            words(&[&uv()?, "pip", "install", "--compile-bytecode", "--python", &python]);
        for requirement in &environment.pip {
            match requirements::option(requirement) {
                Some((option, value)) => install.extend(words(&[option, value])),
                None => install.push(requirement.clone()),
            }
        }
        // uv itself would rebuild a local package only if its project file had changed.
        if local_has_changed == Some(true) {
            install.extend(words(&["--reinstall", "--refresh"]));
        }
        if local_has_changed.is_some() {
            install.extend(
                installed_from_git(home).flat_map(|name| ["--upgrade-package".to_owned(), name]),
            );
        }
        steps.push(install);
    }
    Ok(steps)
}

fn tool(names: &[&str], how_to_get: &str) -> Result<String, String> {
    names
        .iter()
        .find_map(|name| which::which(name).ok())
        .map(|path| path.to_string_lossy().into_owned())
        .ok_or_else(|| how_to_get.to_owned())
}

/// `python` is an interpreter's name or path, or the folder of its environment.
fn existing(python: &Path, dir: &Path) -> Result<PathBuf, String> {
    let program = if python.is_dir() { python.join("bin/python") } else { python.to_owned() };
    let found = which::which(&program).ok().and_then(|program| Interpreter::python(&program, dir));
    found
        .map(|python| python.executable)
        .ok_or_else(|| format!("there is no working Python at `{}`", python.display()))
}

/// The names of the packages that came from git, which a bare address does not tell.
fn installed_from_git(home: &Path) -> impl Iterator<Item = String> {
    let records = walkdir::WalkDir::new(home.join("env/lib"))
        .max_depth(4)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_name() == "direct_url.json");
    let from_git = records.filter(|entry| {
        fs::read_to_string(entry.path()).is_ok_and(|record| record.contains("vcs_info"))
    });
    from_git.filter_map(|entry| {
        Some(entry.path().parent()?.file_name()?.to_str()?.split('-').next()?.to_owned())
    })
}
