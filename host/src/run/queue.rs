//! Turns the plan into attempts, one at a time, making each dataset when its turn comes.

use std::sync::{Arc, OnceLock};

use metewand_protocol::Digest;

use super::job::Job;
use super::supply::{Made, Posed, Supply};
use super::{Run, setup};
use crate::plan::{Comparison, Lane, Turn, rounds};
use crate::record::{Attempt, Budget, Context, Series};
use crate::worker::Halted;

/// One attempt that is to be made.
pub struct Task {
    pub ground: Arc<Ground>,
    turn: Turn,
}

/// A comparison that is ready for its attempts.
pub struct Ground {
    pub comparison: Comparison,
    pub dataset: Made<Posed>,
    /// For each implementation of the comparison, for each of its configurations.
    lanes: Vec<Vec<Entry>>,
}

pub struct Entry {
    pub series: Series,
    setup_key: Option<Digest>,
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

    /// What identifies its set-up, if that may be used again.
    pub fn setup_key(&self) -> Option<Digest> {
        self.entry().setup_key
    }

    pub fn repetition(&self) -> u32 {
        self.turn.repetition
    }
}

pub struct Queue<'a> {
    run: &'a Run<'a>,
    comparisons: Box<dyn Iterator<Item = Comparison> + Send + 'a>,
    tasks: Box<dyn Iterator<Item = Task> + Send>,
    supply: Supply,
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
            supply: Supply::default(),
        }
    }

    pub fn next(&mut self, job: &mut Job<'a>) -> Halted<Option<Task>> {
        loop {
            if let Some(task) = self.tasks.next() {
                return Ok(Some(task));
            }
            let Some(comparison) = self.comparisons.next() else { return Ok(None) };
            let dataset = self.supply.pose(self.run, &comparison, job)?;
            let (mut lanes, mut order) = (Vec::new(), Vec::new());
            for &position in &comparison.implementations {
                let mut entries = self.enroll(&comparison, &dataset, position)?;
                let declared = &self.run.benchmark().implementations[position];
                if declared.reuse_setup && dataset.is_ok() {
                    let named = job.setup_names(&self.run.cast.implementations[position])?;
                    entries.iter_mut().for_each(|entry| {
                        entry.setup_key = Some(setup::key(&named, &entry.series))
                    });
                }
                order.push(Lane {
                    groups: setup::groups(entries.iter().map(|entry| entry.setup_key)),
                    repetitions: declared.settings.repetitions,
                });
                lanes.push(entries);
            }
            let turns = rounds(order);
            let ground = Arc::new(Ground { comparison, dataset, lanes });
            self.tasks = Box::new(turns.map(move |turn| Task { ground: ground.clone(), turn }));
        }
    }

    fn enroll(
        &self,
        comparison: &Comparison,
        dataset: &Made<Posed>,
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
            dataset_digest: dataset.as_ref().ok().map(|posed| posed.digest),
            posed_digest: dataset.as_ref().ok().map(|posed| posed.whole_digest),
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
            reuse_setup: implementation.reuse_setup,
            curve: implementation.curve.clone(),
            budget: Budget { time: settings.max_time.into(), steps: settings.max_steps },
            machine: record.machine.kind(),
        };
        let series = store.enroll(
            context,
            part.definition,
            implementation.parameters.iter(),
            settings.repetitions,
        )?;
        Ok(series
            .into_iter()
            .map(|series| Entry { series, setup_key: None, settled: OnceLock::new() })
            .collect())
    }
}
