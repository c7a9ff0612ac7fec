//! What produced a result.

use std::collections::{BTreeMap, BTreeSet};

use metewand_plugin_api::Kind;
use metewand_protocol::{Digest, Role, json::Object};
use serde::{Deserialize, Serialize};

use super::Tree;

/// A dataset, a problem's evaluator or an implementation, with all that could change what it does.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Definition {
    pub role: Role,
    /// None for a dataset of fixed files.
    pub form: Option<crate::manifest::Form>,
    pub sources: Tree,
    /// Its files after its `build`.
    pub built: Option<Tree>,
    /// What it uses in place rather than from its copy of the sources, by path.
    pub installed: BTreeMap<String, Digest>,
    pub env: BTreeMap<String, String>,
    /// The caller's variables that select its devices and libraries.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub inherited: BTreeMap<String, String>,
    pub pass_env: BTreeSet<String>,
    /// Changes with the values of `pass_env`, without telling them.
    pub passed: Option<Digest>,
    /// An evaluator's list includes the validators of its problem's results.
    pub plugins: Vec<PluginRecord>,
    /// The schemas, semantics, ranking and input files that its table declares.
    pub rules: Object,
}

impl Definition {
    /// The version of each Python and conda package that it could load. Installers name their
    /// records `NAME-VERSION.dist-info` and `conda-meta/NAME-VERSION-BUILD.json`.
    pub fn packages(&self) -> BTreeMap<String, String> {
        let packages = self.installed.keys().filter_map(|path| {
            let (folder, record) = path.rsplit_once('/')?;
            let of_conda = || {
                Some(
                    record
                        .strip_suffix(".json")
                        .filter(|_| folder.ends_with("/conda-meta"))?
                        .rsplit_once('-')?
                        .0,
                )
            };
            record.strip_suffix(".dist-info").or_else(of_conda)?.rsplit_once('-')
        });
        packages.map(|(name, version)| (name.to_owned(), version.to_owned())).collect()
    }

    pub fn without_worker(role: Role, plugins: Vec<PluginRecord>, rules: Object) -> Self {
        let (form, sources, built, installed, env, inherited, pass_env, passed) =
            Default::default();
        Self {
            role,
            form,
            sources,
            built,
            installed,
            env,
            inherited,
            pass_env,
            passed,
            plugins,
            rules,
        }
    }
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct PluginRecord {
    pub kind: Kind,
    pub name: String,
    pub version: String,
    /// Of the shared library; None for a built-in plugin.
    pub sha256: Option<Digest>,
    pub options: Object,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct RunRecord {
    pub id: String,
    pub benchmark: String,
    pub manifest: String,
    /// The relative path from the output directory to the manifest's folder.
    pub benchmark_from_store: Option<String>,
    /// The `--set` arguments.
    pub overrides: Vec<String>,
    pub started_at: String,
    pub product_version: String,
    pub git_commit: Option<String>,
    pub machine: Machine,
    pub machine_kind: String,
    /// Equal for runs of the same manifest and sources, on whatever machine.
    pub plan: Digest,
    /// Its own attempts, and those of all shards together.
    pub planned: u64,
    pub whole: u64,
    /// None for a run whose attempts do not record their processes.
    pub invocation: Option<Invocation>,
    /// Of what the manifest said, with the overrides.
    pub manifest_digest: Option<Digest>,
    /// The [`Definition`] of each dataset by its name, and of each `derive` by its key.
    #[serde(default)]
    pub dataset_definitions: BTreeMap<String, Digest>,
    /// The variables that selected devices where it ran. Those of a Slurm task are the scheduler's.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub devices: BTreeMap<String, String>,
}

/// What a run was asked for beyond its manifest, and which other runs it belongs with.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Invocation {
    /// Of the parts that `-d`, `-p` and `-i` picked, and the place where they were to run.
    pub selection: Digest,
    /// As in `--shard I/N`.
    pub shard: Option<String>,
    /// Whether it was asked to keep the attempts of earlier runs.
    pub reuses: bool,
    /// The ID of the run that it continues, or else its own.
    pub origin: String,
    /// Equal for a run, its resumptions and its shards, which count as one run.
    pub group: String,
}

impl RunRecord {
    pub fn group(&self) -> Option<&str> {
        Some(&self.invocation.as_ref()?.group)
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Machine {
    pub hostname: String,
    pub os: String,
    pub kernel: String,
    pub architecture: String,
    pub processor: Option<String>,
    pub cores: usize,
    pub memory_bytes: Option<u64>,
}

impl Machine {
    /// What two machines must share for their times to be comparable.
    pub fn kind(&self) -> String {
        let memory = self.memory_bytes.map(|bytes| format!("{} GiB", bytes.div_ceil(1 << 30)));
        let parts = [
            self.processor.clone(),
            Some(format!("{} cores", self.cores)),
            memory,
            Some(format!("{}-{}", self.os, self.architecture)),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

/// The files that a worker has been seen to use, by path, each with its stamp.
#[derive(Default, Deserialize, Serialize)]
pub struct SeenStamps {
    /// As they were when the worker's current results were measured.
    pub loaded: BTreeMap<String, Digest>,
    /// Those that have ever changed. They are part of the worker's identity; the others cannot
    /// be, since they become known only once it has run.
    pub changed: BTreeMap<String, Digest>,
}

impl SeenStamps {
    /// Matches no file, so the next run takes it to have changed.
    pub fn in_doubt() -> Digest {
        Digest::of(b"")
    }
}
