//! Turns the keys as written into a [`Benchmark`], gathering every mistake on the way.

use std::collections::BTreeMap;
use std::time::Duration;

use metewand_protocol::Role;

use super::plugins::Chooser;
use super::settings::duration;
use super::syntax::{self, Plugin, SchemaSource};
use super::worker::{Shared, Written};
use super::*;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(60);
const TIME_BUDGET: Duration = Duration::from_secs(10);

pub fn benchmark(
    manifest: syntax::Manifest,
    document: Document,
) -> Result<(Benchmark, Vec<Mistake>), WrongManifest> {
    let top = Key::default();
    let dir = std::path::absolute(&document.path)
        .and_then(|path| path.parent().unwrap_or(&path).canonicalize())
        .map_err(|error| {
            document.refuse(&top.mistake(format!("cannot find the manifest's folder: {error}")))
        })?;
    let mut mistakes = Vec::new();
    let (run, run_key) = (&manifest.run, top.join("run"));
    let timing = run.timing.unwrap_or_default();
    let handshake_timeout =
        duration(&run_key.join("handshake_timeout"), &run.handshake_timeout, &mut mistakes);
    let time_budget = duration(&run_key.join("time_budget"), &run.time_budget, &mut mistakes);
    let mut resolver = Resolver {
        settings: Settings::default().overridden(&run_key, &run.settings, timing, &mut mistakes),
        shared: Shared {
            dir: &dir,
            sources: files::sources(&dir, &top.join("sources"), &manifest.sources, &mut mistakes),
            environments: manifest
                .environments
                .into_iter()
                .map(|(name, written)| {
                    (name.clone(), Environment::new(name, written, &dir, &mut mistakes))
                })
                .collect(),
            plugins: Chooser { dir: &dir, plugins: &manifest.plugins },
        },
        datasets: manifest.datasets.keys().cloned().collect(),
        problems: manifest.problems.keys().cloned().collect(),
        timing,
        mistakes,
    };
    let datasets = resolver.each("datasets", manifest.datasets, Resolver::dataset);
    let problems = resolver.each("problems", manifest.problems, Resolver::problem);
    let implementations =
        resolver.each("implementations", manifest.implementations, Resolver::implementation);
    let mistakes = resolver.mistakes;
    let benchmark = Benchmark {
        name: manifest.name,
        file: dir.join(document.path.file_name().unwrap_or_default()),
        slurm: manifest.slurm,
        dir,
        datasets,
        problems,
        implementations,
        seed: run.seed.unwrap_or(0),
        seeds: run.seeds.unwrap_or(1),
        timing,
        jobs: run.jobs.unwrap_or(1),
        handshake_timeout: handshake_timeout.unwrap_or(HANDSHAKE_TIMEOUT),
        time_budget: time_budget.unwrap_or(TIME_BUDGET),
        reuse: run.reuse,
        keep_results: run.keep_results.unwrap_or_default(),
        document,
    };
    Ok((benchmark, mistakes))
}

struct Resolver<'a> {
    shared: Shared<'a>,
    settings: Settings,
    timing: Timing,
    datasets: Vec<String>,
    problems: Vec<String>,
    mistakes: Vec<Mistake>,
}

impl Resolver<'_> {
    fn each<W, T>(
        &mut self,
        table: &str,
        written: BTreeMap<String, W>,
        resolve: fn(&mut Self, Key, String, W) -> T,
    ) -> Vec<T> {
        let key = Key::from_iter([table]);
        if written.is_empty() {
            self.mistakes.push(
                key.mistake(format!("`{table}` is empty"))
                    .hint(format!("add a table [{table}.NAME]")),
            );
        }
        written
            .into_iter()
            .map(|(name, entry)| resolve(self, key.join(&name), name, entry))
            .collect()
    }

    fn dataset(&mut self, key: Key, name: String, written: syntax::Dataset) -> Dataset {
        let role = Role::DatasetMaterializer;
        let files =
            files::dataset(self.shared.dir, &key.join("files"), &written.files, &mut self.mistakes);
        let is_fixed = (!written.files.is_empty() || written.source.is_some())
            && written.worker == syntax::Worker::default();
        if is_fixed && written.timeout.is_some() {
            let mistake = key.join("timeout").mistake("`timeout` has no effect on fixed files");
            self.mistakes.push(mistake.in_name().hint("to limit implementations, put it in [run]"));
        }
        let download = written.source.and_then(|source| {
            Download::new(&key.join("source"), source)
                .map_err(|mistake| self.mistakes.push(mistake))
                .ok()
        });
        let taken = [
            is_fixed.then_some(GENERATED_MANIFEST),
            download.as_ref().map(|download| download.file.as_str()),
        ];
        for file in files.iter().filter(|file| taken.contains(&Some(file.path.as_str()))) {
            let mistake = key.join("files").mistake(format!(
                "the name `{}` is taken, by the dataset's inventory or its download",
                file.path
            ));
            self.mistakes.push(mistake.hint("leave that file out, or rename it"));
        }
        let parameters = ParameterSpace::new(&key, written.parameters, &mut self.mistakes);
        let materializer = syntax::Untimed { timeout: written.timeout, worker: written.worker };
        Dataset {
            checks: self.checks(role, &key, "schema", written.schema, None),
            materializer: (!is_fixed).then(|| self.untimed(key, role, materializer, &parameters)),
            name,
            files,
            download,
            parameters,
        }
    }

    fn problem(&mut self, key: Key, name: String, written: syntax::Problem) -> Problem {
        for (name, given) in
            [("direction", written.direction.is_some()), ("target", written.target.is_some())]
        {
            if given && written.metric.is_none() {
                let mistake = key.join(name).mistake(format!("`{name}` needs `metric`")).in_name();
                self.mistakes.push(mistake.hint("name the metric that it applies to"));
            }
        }
        let validators = written.validators.as_ref();
        let parameters = ParameterSpace::new(&key, written.parameters, &mut self.mistakes);
        Problem {
            evaluator: self.untimed(
                key.join("evaluator"),
                Role::ProblemEvaluator,
                written.evaluator,
                &parameters,
            ),
            deriver: written.derive.map(|deriver| {
                self.untimed(key.join("derive"), Role::DatasetMaterializer, deriver, &parameters)
            }),
            hidden: written.hidden,
            result_checks: self.checks(
                Role::Implementation,
                &key,
                "result_schema",
                written.result_schema,
                validators,
            ),
            metrics_checks: self.checks(
                Role::ProblemEvaluator,
                &key,
                "metrics_schema",
                written.metrics_schema,
                validators,
            ),
            semantics: written.semantics,
            ranking: written.metric.map(|metric| Ranking {
                metric,
                direction: written.direction.unwrap_or_default(),
                target: written.target,
            }),
            datasets: positions(
                &key.join("datasets"),
                "dataset",
                written.datasets,
                &self.datasets,
                &mut self.mistakes,
            ),
            name,
            parameters,
        }
    }

    fn implementation(
        &mut self,
        key: Key,
        name: String,
        written: syntax::Implementation,
    ) -> Implementation {
        let settings = self.settings.overridden(
            &key.join("run"),
            &written.run.settings,
            self.timing,
            &mut self.mistakes,
        );
        let parameters = ParameterSpace::new(&key, written.parameters, &mut self.mistakes);
        let worker = Written {
            key: key.clone(),
            role: Role::Implementation,
            worker: written.worker,
            solving: written.solving,
            parameters: &parameters,
            timeout: settings.timeout,
        };
        let worker = Worker::new(worker, &self.shared, &mut self.mistakes);
        let keeps_processes = settings.reuse_workers && self.timing != Timing::ColdEndToEnd;
        if written.reuse_setup && !(worker.form.has_setup() && keeps_processes) {
            let mistake = key
                .join("reuse_setup")
                .mistake("`reuse_setup` needs `setup`, and a process that is kept")
                .in_name();
            self.mistakes
                .push(mistake.hint("`reuse_workers = false` and `cold_end_to_end` keep none"));
        }
        for name in written.curve.keys().filter(|name| parameters.has(name)) {
            self.mistakes.push(
                key.join("curve")
                    .join(name)
                    .mistake(format!("`{name}` is a parameter too"))
                    .in_name(),
            );
        }
        Implementation {
            problems: positions(
                &key.join("problems"),
                "problem",
                written.problems,
                &self.problems,
                &mut self.mistakes,
            ),
            curve: parameters::curve(&key.join("curve"), written.curve, &mut self.mistakes),
            reuse_setup: written.reuse_setup,
            name,
            parameters,
            worker,
            settings,
        }
    }

    fn untimed(
        &mut self,
        key: Key,
        role: Role,
        written: syntax::Untimed,
        parameters: &ParameterSpace,
    ) -> Worker {
        let timeout = duration(&key.join("timeout"), &written.timeout, &mut self.mistakes);
        Worker::new(
            Written {
                key,
                role,
                worker: written.worker,
                solving: Default::default(),
                parameters,
                timeout,
            },
            &self.shared,
            &mut self.mistakes,
        )
    }

    fn checks(
        &mut self,
        role: Role,
        owner: &Key,
        name: &str,
        schema: Option<SchemaSource>,
        validators: Option<&Vec<Plugin>>,
    ) -> Checks {
        let schema = schema.and_then(|source| {
            let schema = self.schema(owner.join(name), source);
            schema.map_err(|mistake| self.mistakes.push(mistake)).ok()
        });
        Checks {
            role,
            schema,
            validators: self.shared.plugins.validators(role, owner, validators, &mut self.mistakes),
        }
    }

    fn schema(&self, key: Key, source: SchemaSource) -> Result<Schema, Mistake> {
        match source {
            SchemaSource::Inline(table) => Ok(Schema { key, path: None, value: table.into() }),
            SchemaSource::Path(path) => {
                let text = std::fs::read_to_string(self.shared.dir.join(&path))
                    .map_err(|error| key.mistake(format!("cannot read `{path}`: {error}")))?;
                let value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
                    .map_err(|error| key.mistake(format!("`{path}` is not JSON: {error}")))?;
                Ok(Schema { key, path: Some(path), value })
            }
        }
    }
}

/// The positions in `known` of the `names` listed at `key`; all of them without a list.
fn positions(
    key: &Key,
    noun: &str,
    names: Option<Vec<String>>,
    known: &[String],
    mistakes: &mut Vec<Mistake>,
) -> Vec<usize> {
    let Some(names) = names else { return (0..known.len()).collect() };
    for (index, name) in names.iter().enumerate().filter(|(_, name)| !known.contains(name)) {
        let hint = nearest(name, known.iter().map(String::as_str));
        mistakes.push(key.join(index).mistake(format!("there is no {noun} `{name}`")).hint(hint));
    }
    (0..known.len()).filter(|&position| names.contains(&known[position])).collect()
}
