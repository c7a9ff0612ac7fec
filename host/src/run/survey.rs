//! Holds the plan against the store: what stands, and what is left to do.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;

use super::supply::{Made, Posed, Supply};
use super::{Reuse, Run};
use crate::plan::Comparison;
use crate::record::{Budget, Context, Limits};
use crate::store::{Enrolled, Enrollment, Policy};
use crate::worker::Halted;

/// How one implementation stands in one comparison.
pub struct Standing {
    pub enrollment: Enrollment,
    /// Empty while the dataset is not made.
    pub series: Vec<Enrolled>,
    /// Of the attempts that are this run's to make.
    pub planned: u64,
    pub reused: u64,
    /// The stored attempts of further rounds, if the implementation is selected.
    pub further: u64,
    /// The stored attempts that are in view but are not this run's to make.
    pub others: u64,
}

/// The same for the whole plan.
pub struct Stock {
    /// Whether the store has every planned attempt.
    pub is_complete: bool,
    pub further: u64,
    pub unselected: u64,
}

impl<'a> Run<'a> {
    pub fn take_stock(&'a self) -> Halted<Stock> {
        let mut stock = Stock { is_complete: true, further: 0, unselected: 0 };
        self.survey(|_, _, standing| {
            stock.is_complete &= standing.reused == standing.planned;
            stock.further += standing.further;
            stock.unselected += standing.others;
            Ok(())
        })?;
        Ok(stock)
    }

    /// How many of the attempts at `positions` are this run's to make.
    pub fn due(
        &self,
        comparison: &Comparison,
        implementation: usize,
        positions: Range<i64>,
    ) -> u64 {
        let repetitions = self.benchmark().implementations[implementation].settings.repetitions;
        match self.order.share {
            _ if !self.order.selection.holds(
                comparison.dataset,
                comparison.problem,
                implementation,
            ) =>
            {
                0
            }
            Some(share) => share.count(positions),
            None => (positions.end - positions.start) as u64 * u64::from(repetitions),
        }
    }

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
            for (implementation, positions) in self.order.plan.lanes(&comparison) {
                visit(
                    &comparison,
                    implementation,
                    self.standing(&comparison, implementation, positions, dataset.as_ref())?,
                )?;
            }
        }
        Ok(())
    }

    pub fn standing(
        &self,
        comparison: &Comparison,
        implementation: usize,
        positions: Range<i64>,
        dataset: Option<&Made<Posed>>,
    ) -> Result<Standing> {
        let declared = &self.benchmark().implementations[implementation];
        let planned = self.due(comparison, implementation, positions.clone());
        let policy = match dataset {
            _ if planned == 0 => Policy::Observe,
            // What became of a dataset that could not be made is found out anew each time.
            Some(Err(_)) => Policy::Fresh,
            _ if self.order.starts_over() => Policy::Fresh,
            _ if self.order.retries => Policy::Resume,
            _ => Policy::Complete,
        };
        let enrollment = Enrollment {
            context: Arc::new(self.context(
                comparison,
                implementation,
                dataset.and_then(|made| made.as_deref().ok()),
            )),
            dataset_definition: self.cast.datasets[comparison.dataset].definition,
            position: positions.start,
            repetitions: declared.settings.repetitions,
            is_open_ended: self.order.is_open_ended(declared),
            limits: Limits::from(declared.settings),
            keep_results: self.benchmark().keep_results,
            policy,
            only_group: self
                .record
                .group()
                .filter(|_| self.order.reuse != Reuse::Always)
                .map(Into::into),
        };
        let is_ours = |position, repetition| {
            planned > 0 && self.order.share.is_none_or(|share| share.holds(position, repetition))
        };
        let series = if dataset.is_some() {
            self.store.enroll(&enrollment, declared.parameters.iter(), &is_ours)?
        } else {
            Vec::new()
        };
        let sum = |count: fn(&Enrolled) -> u64| series.iter().map(count).sum::<u64>();
        let (reused, further, others) =
            (sum(|it| it.reused), sum(|it| it.further), sum(|it| it.others));
        let (further, others) = if planned > 0 { (further, others) } else { (0, further + others) };
        Ok(Standing { enrollment, series, planned, reused, further, others })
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
            budget: Budget {
                time: settings.max_time.into(),
                steps: settings.max_steps,
                is_chosen: settings.has_curve_budget,
            },
            place: self.order.place.as_ref().unwrap_or(&self.record.machine_kind).clone(),
        }
    }
}
