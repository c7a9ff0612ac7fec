//! Turns the plan into attempts, one at a time, making each dataset when its turn comes.

use std::sync::{Arc, OnceLock};

use metewand_protocol::json::Object;

use super::Run;
use super::job::Job;
use crate::plan::{Comparison, Lane, Turn, rounds};
use crate::record::{Attempt, Context, Dataset, Series, identity};
use crate::worker::Halted;

/// One attempt that is to be made.
pub struct Task {
    pub ground: Arc<Ground>,
    turn: Turn,
}

/// A comparison that is ready for its attempts.
pub struct Ground {
    pub comparison: Comparison,
    pub dataset: Made,
    /// For each implementation of the comparison, for each of its configurations.
    lanes: Vec<Vec<Entry>>,
}

/// A dataset, or the record that stands for every attempt that needed it.
pub type Made = Result<Arc<Dataset>, Arc<Attempt>>;

pub struct Entry {
    pub series: Series,
    /// The record for its remaining repetitions, once trying them would be pointless.
    pub settled: OnceLock<Box<Attempt>>,
}

impl Task {
    pub fn entry(&self) -> &Entry {
        &self.ground.lanes[self.turn.lane][self.turn.configuration]
    }

    pub fn implementation(&self) -> usize {
        self.ground.comparison.implementations[self.turn.lane]
    }

    pub fn repetition(&self) -> u32 {
        self.turn.repetition
    }
}

/// A dataset's position and parameters, with its seed unless it is made of fixed files.
type Recipe = (usize, Object, Option<u64>);

pub struct Queue<'a> {
    run: &'a Run<'a>,
    comparisons: Box<dyn Iterator<Item = Comparison> + Send + 'a>,
    tasks: Box<dyn Iterator<Item = Task> + Send>,
    last_made: Option<(Recipe, Made)>,
}

impl<'a> Queue<'a> {
    pub fn new(run: &'a Run<'a>) -> Self {
        let selected = run.order.plan.comparisons().filter_map(|mut comparison| {
            let Comparison { dataset, problem, .. } = comparison;
            comparison.implementations.retain(|&implementation| {
                run.order.selection.holds(dataset, problem, implementation)
            });
            (!comparison.implementations.is_empty()).then_some(comparison)
        });
        Self {
            run,
            comparisons: Box::new(selected),
            tasks: Box::new(std::iter::empty()),
            last_made: None,
        }
    }

    pub fn next(&mut self, job: &mut Job<'a>) -> Halted<Option<Task>> {
        loop {
            if let Some(task) = self.tasks.next() {
                return Ok(Some(task));
            }
            let Some(comparison) = self.comparisons.next() else { return Ok(None) };
            let dataset = self.dataset(&comparison, job)?;
            let lanes = comparison
                .implementations
                .iter()
                .map(|&implementation| self.enroll(&comparison, &dataset, implementation));
            let lanes = lanes.collect::<anyhow::Result<Vec<_>>>()?;
            let turns = rounds(
                lanes
                    .iter()
                    .map(|lane| Lane {
                        configurations: lane.len(),
                        repetitions: lane[0].series.repetitions,
                    })
                    .collect(),
            );
            let ground = Arc::new(Ground { comparison, dataset, lanes });
            self.tasks = Box::new(turns.map(move |turn| Task { ground: ground.clone(), turn }));
        }
    }

    fn dataset(&mut self, comparison: &Comparison, job: &mut Job<'a>) -> Halted<Made> {
        let part = &self.run.cast.datasets[comparison.dataset];
        let seed = comparison.seeds.dataset;
        let recipe = (
            comparison.dataset,
            comparison.dataset_parameters.clone(),
            part.materializer.as_ref().map(|_| seed),
        );
        if let Some((_, made)) = self.last_made.as_ref().filter(|(last, _)| *last == recipe) {
            return Ok(made.clone());
        }
        let mut logs = Vec::new();
        let made = match job.make_dataset(part, &comparison.dataset_parameters, seed, &mut logs) {
            Ok(dataset) => Ok(dataset),
            Err(halt) => Err(Arc::new(Attempt {
                outcome: halt.into_outcome()?,
                logs: self.run.store.keep_logs(&logs)?,
                ..Attempt::default()
            })),
        };
        Ok(self.last_made.insert((recipe, made)).1.clone())
    }

    fn enroll(
        &self,
        comparison: &Comparison,
        dataset: &Made,
        position: usize,
    ) -> anyhow::Result<Vec<Entry>> {
        let Run { cast, store, record, .. } = self.run;
        let benchmark = self.run.benchmark();
        let (part, problem, implementation) = (
            &cast.datasets[comparison.dataset],
            &cast.problems[comparison.problem],
            &benchmark.implementations[position],
        );
        let settings = implementation.settings;
        let context = Context {
            dataset: part.declared.name.clone(),
            dataset_parameters: comparison.dataset_parameters.clone(),
            dataset_digest: dataset.as_deref().ok().map(identity),
            problem: problem.declared.name.clone(),
            problem_parameters: comparison.problem_parameters.clone(),
            problem_contract_id: problem.contract.clone(),
            ranking: problem.declared.ranking.clone(),
            implementation: implementation.name.clone(),
            implementation_definition: cast.implementations[position].id,
            evaluator_definition: problem.evaluator.id,
            seed: comparison.seeds.implementation,
            seed_index: comparison.seeds.index,
            timing: benchmark.timing,
            threads: settings.threads,
            warmup: settings.warmup,
            reuse_workers: settings.reuse_workers,
            machine: record.machine.kind(),
        };
        let series = store.enroll(
            context,
            part.definition,
            implementation.parameters.iter(),
            settings.repetitions,
        )?;
        Ok(series.into_iter().map(|series| Entry { series, settled: OnceLock::new() }).collect())
    }
}
