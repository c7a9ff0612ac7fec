//! Holds the plan against the store: what stands, and what is left to do.

use std::sync::Arc;

use anyhow::Result;

use super::Run;
use super::supply::{Made, Posed, Supply};
use crate::plan::Comparison;
use crate::record::{Budget, Context, Limits};
use crate::store::{Enrolled, Enrollment, Policy};
use crate::worker::Halted;

/// How one implementation stands in one comparison.
pub struct Standing {
    pub enrollment: Enrollment,
    /// Empty while the dataset is not made.
    pub series: Vec<Enrolled>,
    pub planned: u64,
}

impl Standing {
    pub fn reused(&self) -> u64 {
        self.series.iter().flat_map(|series| &series.done).filter(|done| **done).count() as u64
    }
}

impl<'a> Run<'a> {
    /// Makes nothing. It puts all that is current in view first, so that an interrupted run hides
    /// no result that it had not yet come to.
    pub fn survey(
        &'a self,
        mut visit: impl FnMut(&Comparison, usize, Standing) -> Result<()>,
    ) -> Halted<()> {
        self.store.clear_plan()?;
        let mut supply = Supply::default();
        for comparison in self.order.plan.comparisons() {
            let dataset = supply.pose(self, &comparison, None)?;
            for lane in 0..comparison.implementations.len() {
                visit(
                    &comparison,
                    comparison.implementations[lane],
                    self.standing(&comparison, lane, dataset.as_ref(), self.order.fresh)?,
                )?;
            }
        }
        Ok(())
    }

    pub fn standing(
        &self,
        comparison: &Comparison,
        lane: usize,
        dataset: Option<&Made<Posed>>,
        fresh: bool,
    ) -> Result<Standing> {
        let position = comparison.implementations[lane];
        let implementations = &self.benchmark().implementations;
        let (declared, settings) = (&implementations[position], implementations[position].settings);
        let earlier: usize = comparison.implementations[..lane]
            .iter()
            .map(|&earlier| implementations[earlier].parameters.count())
            .sum();
        let policy = match dataset {
            _ if !self.order.selection.holds(comparison.dataset, comparison.problem, position) => {
                Policy::Observe
            }
            // What became of a dataset that could not be made is found out anew each time.
            Some(Err(_)) => Policy::Fresh,
            _ if fresh => Policy::Fresh,
            _ => Policy::Resume,
        };
        let enrollment = Enrollment {
            context: Arc::new(self.context(
                comparison,
                position,
                dataset.and_then(|made| made.as_deref().ok()),
            )),
            dataset_definition: self.cast.datasets[comparison.dataset].definition,
            position: (comparison.position + earlier) as i64,
            repetitions: settings.repetitions,
            limits: Limits::from(settings),
            policy,
        };
        let series = if dataset.is_some() {
            self.store.enroll(&enrollment, declared.parameters.iter())?
        } else {
            Vec::new()
        };
        Ok(Standing {
            enrollment,
            series,
            planned: declared.parameters.count() as u64 * u64::from(settings.repetitions),
        })
    }

    fn context(&self, comparison: &Comparison, position: usize, posed: Option<&Posed>) -> Context {
        let (benchmark, problem) = (self.benchmark(), &self.cast.problems[comparison.problem]);
        let implementation = &benchmark.implementations[position];
        let settings = implementation.settings;
        Context {
            dataset: benchmark.datasets[comparison.dataset].name.clone(),
            dataset_parameters: comparison.dataset_parameters.clone(),
            dataset_digest: posed.map(|posed| posed.digest),
            posed_digest: posed.map(|posed| posed.whole_digest),
            problem: problem.declared.name.clone(),
            problem_parameters: comparison.problem_parameters.clone(),
            problem_contract_id: problem.contract.clone(),
            ranking: problem.declared.ranking.clone(),
            implementation: implementation.name.clone(),
            implementation_definition: self.cast.implementations[position].id,
            evaluator_definition: problem.evaluator.id,
            seed: comparison.seeds.implementation,
            seed_index: comparison.seeds.index,
            timing: benchmark.timing,
            threads: settings.threads,
            jobs: benchmark.jobs,
            warmup: settings.warmup,
            reuse_workers: settings.reuse_workers,
            reuse_setup: implementation.reuse_setup,
            curve: implementation.curve.clone(),
            budget: Budget { time: settings.max_time.into(), steps: settings.max_steps },
            machine: self.record.machine.kind(),
        }
    }
}
