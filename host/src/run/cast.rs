//! Every part of the benchmark, pinned down before the first attempt. An edit made while the run
//! goes on does not reach it.

use anyhow::Result;
use metewand_protocol::{Digest, ProblemContractId, Role, json::Object};
use serde_json::json;

use crate::manifest::{self, Benchmark, Checks};
use crate::plugins::{Lineup, ProblemPlugins, Validators};
use crate::record::{Definition, Tree, identity};
use crate::store::Store;
use crate::worker::{Blueprint, Interpreters};

/// Workers that are not timed get one thread too. A pool of threads spins on after its work,
/// into the next timed interval, and its size can change the last bits of a dataset.
const UNTIMED_THREADS: usize = 1;

/// In the order of the [`Benchmark`]'s own lists.
pub struct Cast<'a> {
    pub datasets: Vec<DatasetPart<'a>>,
    pub problems: Vec<ProblemPart<'a>>,
    pub implementations: Vec<Blueprint<'a>>,
}

pub struct DatasetPart<'a> {
    pub declared: &'a manifest::Dataset,
    pub definition: Digest,
    pub files: Tree,
    pub materializer: Option<Blueprint<'a>>,
    pub validators: &'a Validators,
}

pub struct ProblemPart<'a> {
    pub declared: &'a manifest::Problem,
    pub contract: ProblemContractId,
    pub evaluator: Blueprint<'a>,
    pub plugins: &'a ProblemPlugins,
}

impl<'a> Cast<'a> {
    pub fn new(benchmark: &'a Benchmark, lineup: &'a Lineup, store: &Store) -> Result<Self> {
        let (dir, interpreters) = (&benchmark.dir, &mut Interpreters::default());
        let mut cast =
            Self { datasets: Vec::new(), problems: Vec::new(), implementations: Vec::new() };

        for (position, (declared, (adapters, validators))) in
            benchmark.datasets.iter().zip(&lineup.datasets).enumerate()
        {
            let files: Tree = declared
                .files
                .iter()
                .map(|file| Ok((file.path.to_string(), store.snapshot(&file.origin)?)))
                .collect::<Result<_>>()?;
            let rules = rules([("files", json!(files)), ("schema", schema(&declared.checks))]);
            let plugins = lineup.about_dataset(position);
            let (definition, materializer) =
                match declared.materializer.as_ref().zip(adapters.as_ref()) {
                    Some((worker, adapters)) => {
                        let blueprint = Blueprint::new(
                            worker,
                            dir,
                            UNTIMED_THREADS,
                            adapters,
                            plugins,
                            rules,
                            interpreters,
                            store,
                        )?;
                        (blueprint.id, Some(blueprint))
                    }
                    None => (
                        store.define(&Definition::without_worker(
                            Role::DatasetMaterializer,
                            plugins.map(|about| about.record.clone()).collect(),
                            rules,
                        ))?,
                        None,
                    ),
                };
            cast.datasets.push(DatasetPart {
                declared,
                definition,
                files,
                materializer,
                validators,
            });
        }

        for (declared, plugins) in benchmark.problems.iter().zip(&lineup.problems) {
            let rules = rules([
                ("result_schema", schema(&declared.result_checks)),
                ("metrics_schema", schema(&declared.metrics_checks)),
                ("semantics", json!(declared.semantics)),
                ("ranking", json!(declared.ranking)),
            ]);
            let evaluator = Blueprint::new(
                &declared.evaluator,
                dir,
                UNTIMED_THREADS,
                &plugins.evaluator,
                plugins.about(),
                rules,
                interpreters,
                store,
            )?;
            // What the benchmark's author wrote, and so the same on every machine.
            let Definition { command, sources, env, rules, .. } = &evaluator.definition;
            let contract = ProblemContractId::new(identity(&(command, sources, env, rules)));
            cast.problems.push(ProblemPart { declared, contract, evaluator, plugins });
        }

        for (declared, adapters) in benchmark.implementations.iter().zip(&lineup.implementations) {
            let threads = declared.settings.threads;
            cast.implementations.push(Blueprint::new(
                &declared.worker,
                dir,
                threads,
                adapters,
                adapters.about(),
                Object::new(),
                interpreters,
                store,
            )?);
        }
        Ok(cast)
    }
}

fn schema(checks: &Checks) -> serde_json::Value {
    json!(checks.schema.as_ref().map(|schema| json!({"path": schema.path, "value": schema.value})))
}

fn rules<const N: usize>(entries: [(&str, serde_json::Value); N]) -> Object {
    entries
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (name.to_owned(), value))
        .collect()
}
