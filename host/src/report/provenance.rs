//! The runs, datasets and workers behind the attempts in a report.

use std::sync::Arc;

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use metewand_protocol::Digest;
use serde_json::{Value, json};

use super::budget::{DATASETS, RUNS, WORKERS, left_out};
use crate::record::{Context, RunRecord, Series};
use crate::results::WorkerProvenance;
use crate::store::{Store, Stored};

#[derive(Default)]
pub struct Provenance {
    last: Option<Arc<Context>>,
    /// Each with the number of its attempts.
    runs: IndexMap<String, (Arc<RunRecord>, u64)>,
    datasets: IndexSet<(String, u32, Digest)>,
    /// By role and name, each with a series in which it took part.
    workers: IndexMap<(Part, String), Series>,
}

#[derive(Clone, Copy, Eq, Hash, PartialEq)]
enum Part {
    Dataset,
    Evaluator(Digest),
    Implementation(Digest),
}

impl Provenance {
    pub fn add(&mut self, series: &Series, stored: &Stored) {
        self.runs.entry(stored.run.id.clone()).or_insert_with(|| (stored.run.clone(), 0)).1 += 1;
        let context = &series.context;
        if self.last.replace(context.clone()).is_some_and(|last| Arc::ptr_eq(&last, context)) {
            return;
        }
        self.datasets.extend(
            context
                .dataset_digest
                .map(|digest| (series.dataset().to_string(), context.seed_index, digest)),
        );
        for (part, name) in [
            (Part::Dataset, &context.dataset),
            (Part::Evaluator(context.evaluator_definition), &context.problem),
            (Part::Implementation(context.implementation_definition), &context.implementation),
        ] {
            self.workers.entry((part, name.clone())).or_insert_with(|| series.clone());
        }
    }

    pub fn runs(&self) -> impl Iterator<Item = &RunRecord> + Clone {
        self.runs.values().map(|(run, _)| &**run)
    }

    pub fn finish(self, store: &Store) -> Result<Value> {
        let runs = RUNS.take(self.runs.values().map(|(run, attempts)| Ok((&**run, attempts))))?;
        let datasets = DATASETS.take(self.datasets.iter().map(Ok))?;
        let workers = WORKERS.take(
            self.workers.iter().map(|((part, name), series)| worker(store, *part, name, series)),
        )?;
        let machines: IndexSet<_> = self.runs.values().map(|(run, _)| &run.machine_kind).collect();
        let remedy = "`metewand explain ID --output json` has the provenance of any attempt.";
        let missing = [
            left_out(runs.len(), self.runs.len(), "runs", remedy),
            left_out(workers.len(), self.workers.len(), "workers", remedy),
            left_out(datasets.len(), self.datasets.len(), "dataset digests", remedy),
        ];
        let notes: Vec<_> = missing.into_iter().flatten().collect();
        Ok(
            json!({"machines": machines, "runs": runs, "workers": workers, "datasets": datasets, "notes": notes}),
        )
    }
}

fn worker(store: &Store, part: Part, name: &str, series: &Series) -> Result<Value> {
    let Context { timing, threads, jobs, warmup, .. } = &*series.context;
    let settings =
        format!("timing = {timing}, threads = {threads}, jobs = {jobs}, warmup = {warmup}");
    let (role, definition, settings) = match part {
        Part::Dataset => ("dataset", store.dataset_definition(series)?, None),
        Part::Evaluator(definition) => ("evaluator", definition, None),
        Part::Implementation(definition) => ("implementation", definition, Some(settings)),
    };
    let WorkerProvenance { form, sdk, sources, packages, inherited, plugins, .. } =
        WorkerProvenance::of(store, definition)?;
    Ok(json!({
        "role": role, "name": name, "settings": settings, "form": form, "sdk": sdk,
        "sources": sources, "packages": packages, "inherited": inherited, "plugins": plugins,
    }))
}
