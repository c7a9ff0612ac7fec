//! Whether the user's files have changed since the results in view were measured. They are only
//! read: no plugin is loaded, and no code of the benchmark runs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::manifest::{Benchmark, Dataset, Mistake, Override};
use crate::plan::Selection;
use crate::record::{Definition, RunRecord, Tree, TreeFile, identity};
use crate::store::Store;

/// A sentence names no more files than these.
const MOST_NAMED: usize = 3;

/// The manifest of `run` as it is now, with the run's `--set` arguments. None if it does not load,
/// or has become another benchmark's.
pub fn current_benchmark(store: &Store, run: &RunRecord) -> Option<(Benchmark, Vec<Mistake>)> {
    let overrides: Vec<Override> = run.overrides.iter().flat_map(|text| text.parse()).collect();
    let loaded = Benchmark::load_despite_mistakes(&manifest(store, run)?, &overrides).ok();
    loaded.filter(|(benchmark, _)| benchmark.name == run.benchmark)
}

/// An output directory may have moved with its benchmark. None where the manifest is not at hand.
fn manifest(store: &Store, run: &RunRecord) -> Option<PathBuf> {
    let (then, dir) = (PathBuf::from(&run.manifest), store.dir().canonicalize().ok()?);
    let name = then.file_name()?;
    let beside = dir.ends_with(".metewand").then(|| dir.with_file_name(name));
    let moved = run.benchmark_from_store.as_ref().map(|path| dir.join(path).join(name));
    [beside, moved, Some(then)].into_iter().flatten().find(|it| it.is_file())
}

/// The manifest, sources and fixed files that differ from those behind the results in view.
pub fn changed_sources(store: &Store) -> Result<BTreeSet<String>> {
    let run = store.last_run()?.0;
    let Some(manifest) = manifest(store, &run) else { return Ok(BTreeSet::new()) };
    let (benchmark, mut changed) = (current_benchmark(store, &run).map(|it| it.0), BTreeSet::new());
    let digest = benchmark.as_ref().map(Benchmark::digest);
    if run.manifest_digest.is_some_and(|then| Some(then) != digest) {
        changed.extend(manifest.file_name().map(|name| name.to_string_lossy().into_owned()));
    }
    let mut sources = BTreeSet::new();
    for digest in store.definitions_in_view()?.iter().chain(run.dataset_definitions.values()) {
        let then = store.definition(*digest)?.0;
        changed.extend(benchmark.iter().flat_map(|now| added_sources(now, &then)));
        sources.extend(then.sources.into_iter().map(|(name, file)| (name, file.sha256)));
    }
    let differs = |(name, then): &(String, _)| {
        store.digest_of(&manifest.with_file_name(name)).ok() != Some(*then)
    };
    changed.extend(sources.into_iter().filter(differs).map(|(name, _)| name));
    for dataset in benchmark.iter().flat_map(|benchmark| &benchmark.datasets) {
        if let Some(digest) = run.dataset_definitions.get(&dataset.name) {
            changed.extend(changed_files(store, dataset, store.definition(*digest)?.0));
        }
    }
    Ok(changed)
}

/// The files that have joined a worker's sources, as by matching a glob. A definition has no name,
/// so its worker is the one that is most like it.
fn added_sources(now: &Benchmark, then: &Definition) -> Vec<String> {
    let alike = Selection::uniform(now, true).workers(now).into_iter().filter(|worker| {
        identity(&(worker.role, &worker.form)) == identity(&(then.role, &then.form))
            && then.sources.keys().all(|name| worker.sources.contains(name))
    });
    let names = alike.min_by_key(|it| it.sources.len()).into_iter().flat_map(|it| &it.sources);
    names.filter(|name| !then.sources.contains_key(*name)).cloned().collect()
}

/// The fixed files of a dataset that were edited, added or removed.
fn changed_files(store: &Store, now: &Dataset, mut then: Definition) -> Vec<String> {
    let files = then.rules.remove("files").map(serde_json::from_value::<Tree>);
    let Some(Ok(mut then)) = files else { return Vec::new() };
    now.download.iter().for_each(|download| _ = then.remove(&download.file));
    let is_same = |then: TreeFile, now: &Path| store.digest_of(now).ok() == Some(then.sha256);
    let mut names: Vec<_> = now.files.iter().map(|it| (it.path.to_string(), &it.origin)).collect();
    names.retain(|(name, origin)| !then.remove(name).is_some_and(|then| is_same(then, origin)));
    names.into_iter().map(|(name, _)| name).chain(then.into_keys()).collect()
}

/// What to say wherever the results are shown, if their sources have changed.
pub fn staleness(store: &Store) -> Result<Option<String>> {
    let changed = changed_sources(store)?;
    let mut names: Vec<_> = changed.iter().take(MOST_NAMED).map(|it| format!("`{it}`")).collect();
    if changed.len() > MOST_NAMED {
        names.push(format!("and {} more", changed.len() - MOST_NAMED));
    }
    let names = names.join(", ");
    Ok((!changed.is_empty()).then(|| {
        format!(
            "These results are older than the sources: {names} changed since they were measured."
        )
    }))
}
