//! Every part of the benchmark, pinned down before the first attempt. An edit made while the run
//! goes on does not reach it.

use anyhow::Result;
use metewand_protocol::{Digest, ProblemContractId, Role, json::Object};
use serde_json::{Value, json};

use super::Order;
use crate::manifest::{self, Checks};
use crate::plan::Selection;
use crate::plugins::{About, ProblemPlugins, Validators};
use crate::provision::{Commission, Notice, Pins, Site, Workshop, fetch};
use crate::record::{Definition, Fault, PluginRecord, Tree, identity};
use crate::worker::{Blueprint, Halt, Halted};

/// Workers that are not timed get one thread too. A pool of threads spins on after its work,
/// into the next timed interval, and its size can change the last bits of a dataset.
const UNTIMED_THREADS: usize = 1;

/// In the order of the benchmark's own lists.
pub struct Cast<'a> {
    pub datasets: Vec<DatasetPart<'a>>,
    pub problems: Vec<ProblemPart<'a>>,
    pub implementations: Vec<Blueprint<'a>>,
}

pub struct DatasetPart<'a> {
    pub declared: &'a manifest::Dataset,
    pub definition: Digest,
    pub described: Definition,
    pub files: Result<Tree, Fault>,
    pub materializer: Option<Blueprint<'a>>,
    pub validators: &'a Validators,
}

pub struct ProblemPart<'a> {
    pub declared: &'a manifest::Problem,
    pub contract: ProblemContractId,
    pub evaluator: Blueprint<'a>,
    pub deriver: Option<Blueprint<'a>>,
    pub plugins: &'a ProblemPlugins,
}

impl<'a> Cast<'a> {
    pub fn new(order: &'a Order, site: Site) -> Halted<Self> {
        let benchmark = order.benchmark;
        // Nothing is made for a look at the plan.
        let needed = if site.store.is_writable() {
            order.plan.needed(order.selection)
        } else {
            Selection::uniform(benchmark, false)
        };
        let mut casting = Casting { order, site, workshop: Workshop::new(&benchmark.dir, site)? };
        Ok(Self {
            datasets: each(&needed.datasets, |position, is_needed| {
                casting.dataset(position, is_needed)
            })?,
            problems: each(&needed.problems, |position, is_needed| {
                casting.problem(position, is_needed)
            })?,
            implementations: each(&needed.implementations, |position, is_needed| {
                casting.implementation(position, is_needed)
            })?,
        })
    }
}

impl<'a> Cast<'a> {
    pub fn workers(&self) -> impl Iterator<Item = &Blueprint<'a>> {
        let of_problems =
            self.problems.iter().flat_map(|part| part.deriver.iter().chain([&part.evaluator]));
        self.datasets
            .iter()
            .flat_map(|part| &part.materializer)
            .chain(of_problems)
            .chain(&self.implementations)
    }

    pub fn pins(&self) -> Pins {
        Pins {
            workers: self
                .workers()
                .map(|worker| (worker.declared.key.to_string(), worker.pin.clone()))
                .collect(),
            files: self
                .datasets
                .iter()
                .map(|part| (part.declared.name.clone(), part.files.clone()))
                .collect(),
        }
    }

    /// The definition of each dataset by its name, and of each `derive` by its key.
    pub fn dataset_definitions(&self) -> std::collections::BTreeMap<String, Digest> {
        let derivers = self.problems.iter().flat_map(|part| &part.deriver);
        let datasets =
            self.datasets.iter().map(|part| (part.declared.name.clone(), part.definition));
        datasets
            .chain(derivers.map(|worker| (worker.declared.key.to_string(), worker.id)))
            .collect()
    }

    /// What is the same on any machine: the user's own files, passed values and packages' versions.
    pub fn written(&self) -> Digest {
        let of_workers: Vec<_> = self
            .workers()
            .map(|worker| &worker.pin.definition)
            .map(|each| (&each.sources, each.passed, each.packages()))
            .collect();
        let of_datasets = self
            .datasets
            .iter()
            .filter(|part| part.declared.download.is_none())
            .flat_map(|part| &part.files);
        identity(&(of_workers, of_datasets.collect::<Vec<_>>()))
    }
}

fn each<T>(needed: &[bool], mut make: impl FnMut(usize, bool) -> Halted<T>) -> Halted<Vec<T>> {
    needed.iter().enumerate().map(|(position, &is_needed)| make(position, is_needed)).collect()
}

struct Casting<'a, 'w> {
    order: &'a Order<'a>,
    site: Site<'w>,
    workshop: Workshop<'a, 'w>,
}

impl<'a> Casting<'a, '_> {
    fn dataset(&mut self, position: usize, is_needed: bool) -> Halted<DatasetPart<'a>> {
        let (declared, (adapters, validators)) =
            (&self.order.benchmark.datasets[position], &self.order.lineup.datasets[position]);
        let store = self.site.store;
        let files = match self.files(declared, is_needed) {
            Err(Halt::Fault(fault)) => Err(*fault),
            files => Ok(files?),
        };
        if let Some(fault) = files.as_ref().err().filter(|_| is_needed) {
            (self.site.announce)(Notice::Failed(&declared.parameters.key, fault))?;
        }
        let rules = rules([
            ("files", json!(files.as_ref().ok())),
            ("unfetched", json!(files.as_ref().err().map(|fault| &fault.reason))),
            ("schema", schema(&declared.checks)),
        ]);
        let plugins = records(self.order.lineup.about_dataset(position));
        let (described, materializer) = match declared.materializer.as_ref().zip(adapters.as_ref())
        {
            Some((declared, adapters)) => {
                let blueprint = self.workshop.blueprint(Commission {
                    declared,
                    adapters,
                    plugins,
                    rules,
                    filled: Default::default(),
                    threads: UNTIMED_THREADS,
                    memory_limit: None,
                    is_needed,
                })?;
                (blueprint.pin.definition.clone(), Some(blueprint))
            }
            None => (Definition::without_worker(Role::DatasetMaterializer, plugins, rules), None),
        };
        Ok(DatasetPart {
            declared,
            definition: store.define(&described)?,
            described,
            files,
            materializer,
            validators,
        })
    }

    fn files(&self, declared: &manifest::Dataset, is_needed: bool) -> Halted<Tree> {
        if let Some(files) = self.site.pins.and_then(|pins| pins.files.get(&declared.name)) {
            return Ok(files.clone()?);
        }
        let own = declared
            .files
            .iter()
            .map(|file| Ok((file.path.to_string(), self.site.store.snapshot(&file.origin)?)));
        own.chain(
            declared.download.iter().map(|download| {
                Ok((download.file.clone(), fetch(download, self.site, is_needed)?))
            }),
        )
        .collect()
    }

    fn problem(&mut self, position: usize, is_needed: bool) -> Halted<ProblemPart<'a>> {
        let (declared, plugins) =
            (&self.order.benchmark.problems[position], &self.order.lineup.problems[position]);
        let evaluator = self.workshop.blueprint(Commission {
            declared: &declared.evaluator,
            adapters: &plugins.evaluator,
            plugins: records(plugins.about()),
            rules: rules([
                ("result_schema", schema(&declared.result_checks)),
                ("metrics_schema", schema(&declared.metrics_checks)),
                ("semantics", json!(declared.semantics)),
                ("hidden", json!(Some(&declared.hidden).filter(|hidden| !hidden.is_empty()))),
                ("ranking", json!(declared.ranking)),
            ]),
            filled: Default::default(),
            threads: UNTIMED_THREADS,
            memory_limit: None,
            is_needed,
        })?;
        let deriver =
            declared.deriver.as_ref().zip(plugins.deriver.as_ref()).map(|(declared, adapters)| {
                self.workshop.blueprint(Commission {
                    declared,
                    adapters,
                    plugins: records(adapters.about()),
                    rules: Object::new(),
                    filled: Default::default(),
                    threads: UNTIMED_THREADS,
                    memory_limit: None,
                    is_needed,
                })
            });
        let deriver = deriver.transpose()?;
        // What the benchmark's author wrote, and so the same on every machine.
        let written = [&evaluator].into_iter().chain(&deriver).map(|worker| {
            let Definition { form, sources, env, rules, .. } = &worker.pin.definition;
            (form, sources, env, rules)
        });
        let contract = ProblemContractId::new(identity(&written.collect::<Vec<_>>()));
        Ok(ProblemPart { declared, contract, evaluator, deriver, plugins })
    }

    fn implementation(&mut self, position: usize, is_needed: bool) -> Halted<Blueprint<'a>> {
        let (declared, adapters) = (
            &self.order.benchmark.implementations[position],
            &self.order.lineup.implementations[position],
        );
        let (plugins, threads) = (records(adapters.about()), declared.settings.threads);
        self.workshop.blueprint(Commission {
            declared: &declared.worker,
            adapters,
            plugins,
            rules: Object::new(),
            filled: manifest::placeholders::filled(declared),
            threads,
            memory_limit: declared.settings.memory,
            is_needed,
        })
    }
}

fn records<'p>(plugins: impl Iterator<Item = &'p About>) -> Vec<PluginRecord> {
    plugins.map(|about| about.record.clone()).collect()
}

fn schema(checks: &Checks) -> Value {
    json!(checks.schema.as_ref().map(|schema| json!({"path": schema.path, "value": schema.value})))
}

fn rules<const N: usize>(entries: [(&str, Value); N]) -> Object {
    entries
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (name.to_owned(), value))
        .collect()
}
