//! Makes each of `[environments]` once, in the cache, where benchmarks share them.

mod pip_config;
mod requirements;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use metewand_plugin_api::{Launch, local};
use metewand_protocol::{Digest, Role};

use super::interpreter::{behind_shim, installation};
use super::probe::Probe;
use super::{Notice, errand, lock};
use crate::manifest::Environment;
use crate::record::{identity, short_id};
use crate::system::{Reach, remove_tree, tree_stamp};
use crate::worker::Halted;
use pip_config::PipConfig;
use requirements::{is_branch, local_path};

/// Written last. It holds the state of the local requirements as they were installed.
const COMPLETE: &str = "complete";

/// The interpreter's path within an environment's folder.
const PYTHON: &str = "env/bin/python";

const WHEELS_ONLY: &str = "for a sandboxed worker, `pip` takes only wheels, since building a package \
    would run its code outside the sandbox. Build the wheel yourself, or name an existing `python`";

/// Why an environment cannot be had.
type Made<T> = Halted<Result<T, String>>;

/// The environment's `python`, which need not exist if it is of conda packages alone. Its other
/// programs lie beside that. For a worker that is not needed, only one that is up to date is found.
pub fn provide(environment: &Environment, dir: &Path, probe: Probe) -> Made<PathBuf> {
    let (site, may_make) = (probe.site, probe.commission.is_needed);
    let base = match environment.python.as_deref().map(|python| existing(python, dir)).transpose() {
        Ok(Some(python)) if environment.pip.is_empty() => return Ok(Ok(python)),
        Ok(None) if environment.conda.is_empty() => existing(Path::new("python3"), dir).ok(),
        Ok(base) => base,
        Err(why) => return Ok(Err(why)),
    };
    let requirements = requirements::expanded(&environment.pip, dir);
    let pip =
        match (!environment.pip.is_empty()).then(|| PipConfig::read(&requirements)).transpose() {
            Ok(pip) => pip.unwrap_or_default(),
            Err(why) => return Ok(Err(why)),
        };
    // uv runs outside the sandbox, so there it must run no code of a package's.
    let wheels_only = probe.sandbox().is_some() && !environment.pip.is_empty();
    if wheels_only
        && requirements.iter().any(|it| it.starts_with("-e") || it.starts_with("--editable"))
    {
        return Ok(Err(WHEELS_ONLY.to_owned()));
    }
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
        pip.origins(),
        wheels_only,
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
    // uv starts the Python that it installs into, which would run the `.pth` files of its packages.
    let installed = installed.filter(|_| !wheels_only);
    // Compiled now, or each worker's first import would pay for it.
    let mut options = vec![if wheels_only { "--no-build" } else { "--compile-bytecode" }];
    options.extend(pip.no_index.then_some("--no-index"));
    let steps = match steps(
        environment,
        base.as_deref(),
        &home,
        &options,
        installed.map(|state| state != identity(&local)),
    ) {
        Ok(steps) => steps,
        Err(why) => return Ok(Err(why)),
    };
    remove_tree(&home.join(COMPLETE))
        .and_then(|()| if installed.is_some() { Ok(()) } else { remove_tree(&home.join("env")) })
        .context("cannot clear the environment's folder")?;
    for step in steps {
        let tool = Path::new(&step[0]).file_name().unwrap_or_default().display().to_string();
        // These tools are configured by the caller's variables: indexes, proxies, certificates.
        let environment = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .chain(pip.variables.clone())
            .collect();
        let launch =
            Launch { environment, ..Launch::new(Role::Implementation, step, dir.to_owned()) };
        if let Err(how) = errand::await_success(local::spawn(launch), site.secrets, site.signals)? {
            let note = if wheels_only { WHEELS_ONLY } else { "" };
            return Ok(Err(format!("`{tool}` {how}{note}")));
        }
    }
    if wheels_only {
        let (python, packages) = (home.join(PYTHON), home.join("env/lib"));
        let [name, folder] = [&python, &packages].map(|path| path.to_string_lossy());
        // It fails for any file that is not valid Python, which some packages hold as data.
        let command = [&name, "-I", "-m", "compileall", "-qq", &folder];
        probe.output(&command, Default::default(), installation(&python), vec![packages.clone()]);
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
    install_options: &[&str],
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
        let mut install = words(&[&uv()?, "pip", "install", "--python", &python]);
        install.extend(words(install_options));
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
    which::which(&program)
        .map(|program| behind_shim(&program, dir).unwrap_or(program))
        .map_err(|_| format!("there is no working Python at `{}`", python.display()))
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
