//! The plugins in force for each part of a benchmark.

use anyhow::{Result, bail};
use metewand_plugin_api::{Kind, Launcher, Library, Setup, Transport, Validator};
use metewand_protocol::Role;

use super::registry::Registry;
use super::{About, Plugin};
use crate::manifest::{Benchmark, Checks, PluginChoice, Schema, Worker};
use crate::record::PluginRecord;

/// In the order of the [`Benchmark`]'s own lists.
pub struct Lineup {
    pub datasets: Vec<(Option<Adapters>, Validators)>,
    pub problems: Vec<ProblemPlugins>,
    pub implementations: Vec<Adapters>,
}

/// How one worker is started and reached.
pub struct Adapters {
    pub launcher: Plugin<dyn Launcher>,
    pub transport: Plugin<dyn Transport>,
}

pub type Validators = Vec<Plugin<dyn Validator>>;

pub struct ProblemPlugins {
    pub evaluator: Adapters,
    pub deriver: Option<Adapters>,
    pub result: Validators,
    pub metrics: Validators,
}

impl Adapters {
    pub fn about(&self) -> impl Iterator<Item = &About> {
        [&self.launcher.about, &self.transport.about].into_iter()
    }
}

impl ProblemPlugins {
    pub fn about(&self) -> impl Iterator<Item = &About> {
        self.evaluator
            .about()
            .chain(self.result.iter().chain(&self.metrics).map(|plugin| &plugin.about))
    }
}

impl Lineup {
    pub fn new(benchmark: &Benchmark) -> Result<Self> {
        let mut maker = Maker { benchmark, registry: Registry::new(&benchmark.document)? };
        let mut lineup =
            Self { datasets: Vec::new(), problems: Vec::new(), implementations: Vec::new() };
        for dataset in &benchmark.datasets {
            let adapters =
                dataset.materializer.as_ref().map(|worker| maker.adapters(worker)).transpose()?;
            lineup.datasets.push((adapters, maker.validators(&dataset.checks)?));
        }
        for problem in &benchmark.problems {
            lineup.problems.push(ProblemPlugins {
                evaluator: maker.adapters(&problem.evaluator)?,
                deriver: problem
                    .deriver
                    .as_ref()
                    .map(|worker| maker.adapters(worker))
                    .transpose()?,
                result: maker.validators(&problem.result_checks)?,
                metrics: maker.validators(&problem.metrics_checks)?,
            });
        }
        for implementation in &benchmark.implementations {
            lineup.implementations.push(maker.adapters(&implementation.worker)?);
        }
        Ok(lineup)
    }

    pub fn about_dataset(&self, position: usize) -> impl Iterator<Item = &About> {
        let (adapters, validators) = &self.datasets[position];
        adapters
            .iter()
            .flat_map(Adapters::about)
            .chain(validators.iter().map(|plugin| &plugin.about))
    }

    pub fn about(&self) -> impl Iterator<Item = &About> {
        (0..self.datasets.len())
            .flat_map(|position| self.about_dataset(position))
            .chain(self.implementations.iter().flat_map(Adapters::about))
            .chain(self.problems.iter().flat_map(ProblemPlugins::about))
            .chain(
                self.problems.iter().flat_map(|problem| &problem.deriver).flat_map(Adapters::about),
            )
    }
}

struct Maker<'a> {
    benchmark: &'a Benchmark,
    registry: Registry<'a>,
}

impl Maker<'_> {
    fn adapters(&mut self, worker: &Worker) -> Result<Adapters> {
        Ok(Adapters {
            launcher: self.set_up(
                Kind::Launcher,
                &worker.launcher,
                worker.role,
                None,
                Library::launcher,
            )?,
            transport: self.set_up(
                Kind::Transport,
                &worker.transport,
                worker.role,
                None,
                Library::transport,
            )?,
        })
    }

    fn validators(&mut self, checks: &Checks) -> Result<Validators> {
        let set_up = |choice| {
            self.set_up(
                Kind::Validator,
                choice,
                checks.role,
                checks.schema.as_ref(),
                Library::validator,
            )
        };
        checks.validators.iter().map(set_up).collect()
    }

    fn set_up<T: ?Sized>(
        &mut self,
        kind: Kind,
        choice: &PluginChoice,
        role: Role,
        schema: Option<&Schema>,
        make: fn(&Library, &str, &Setup) -> metewand_plugin_api::Result<Box<T>>,
    ) -> Result<Plugin<T>> {
        let entry = self.registry.find(kind, choice)?;
        let (origin, sha256) = entry.file.unzip();
        let record = PluginRecord {
            kind,
            name: entry.info.name,
            version: entry.info.version,
            sha256,
            options: choice.options.clone(),
        };
        let about = About { record, origin, role };
        let setup = Setup {
            role,
            options: choice.options.clone(),
            benchmark_dir: self.benchmark.dir.clone(),
            schema: schema.map(|schema| schema.value.clone()),
        };
        match make(&entry.library, &about.record.name, &setup) {
            Ok(instance) => Ok(Plugin { about, instance }),
            Err(error) if !error.is_misconfiguration() => {
                bail!("{about} cannot be set up: {error}")
            }
            Err(error) => {
                // The schema is at fault if the plugin is content without it.
                let is_fine_without = |_: &&Schema| {
                    make(&entry.library, &about.record.name, &Setup { schema: None, ..setup })
                        .is_ok()
                };
                let key = schema
                    .filter(is_fine_without)
                    .map_or(choice.key.join("options"), |schema| schema.key.clone());
                Err(self
                    .benchmark
                    .document
                    .refuse(&key.mistake(format!("{about} cannot be set up: {error}")))
                    .into())
            }
        }
    }
}
