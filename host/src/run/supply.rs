//! Gives each comparison its dataset: the one in the store, or one made for it.

use std::sync::Arc;

use metewand_protocol::Digest;

use super::job::Job;
use super::{Reuse, Run, inventory};
use crate::plan::Comparison;
use crate::record::{Attempt, Dataset, Invocation, Log, identity};
use crate::store::Memo;
use crate::worker::Halted;

/// A dataset as one problem poses it.
pub struct Posed {
    /// Of the dataset itself.
    pub digest: Digest,
    /// With what the problem derives from it. This is what the evaluator sees.
    pub whole: Arc<Dataset>,
    pub whole_digest: Digest,
    /// Without what the problem hides.
    pub public: Arc<Dataset>,
    /// Under which the store remembers the dataset, and what is derived from it.
    pub recipes: [Digest; 2],
}

/// Something made, or the record that stands for every attempt that needed it.
pub type Made<T> = Result<Arc<T>, Arc<Attempt>>;

/// Comparisons that share a dataset follow one another, so the last of each kind is enough.
#[derive(Default)]
pub struct Supply {
    dataset: Last<Dataset>,
    posed: Last<Posed>,
}

/// A recipe, and what came of it.
type Last<T> = Option<(Digest, Option<Made<T>>)>;

impl Supply {
    pub fn make<'a>(
        &mut self,
        run: &'a Run<'a>,
        comparison: &Comparison,
        job: &mut Job<'a>,
    ) -> Halted<Made<Posed>> {
        Ok(self.pose(run, comparison, Some(job))?.expect("a job makes whatever is missing"))
    }

    /// Without a `job`, None for what the store does not have.
    pub fn pose<'a>(
        &mut self,
        run: &'a Run<'a>,
        comparison: &Comparison,
        mut job: Option<&mut Job<'a>>,
    ) -> Halted<Option<Made<Posed>>> {
        let (part, problem, seeds) = (
            &run.cast.datasets[comparison.dataset],
            &run.cast.problems[comparison.problem],
            comparison.seeds,
        );
        let inputs = part
            .materializer
            .as_ref()
            .map(|_| (&comparison.dataset_parameters, seeds.dataset, seeds.index));
        let recipe = identity(&(part.definition, inputs));
        let make = |logs: &mut Vec<Log>| {
            stored_or(run, recipe, job.as_deref_mut(), |job| {
                job.make_dataset(part, comparison, logs)
            })
        };
        let dataset = match last_or(&mut self.dataset, recipe, run, make)? {
            Some(Ok(dataset)) => dataset,
            Some(Err(unmade)) => return Ok(Some(Err(unmade))),
            None => return Ok(None),
        };
        let derivation = problem.deriver.as_ref().map(|deriver| {
            (deriver.id, &comparison.problem_parameters, seeds.derivation, seeds.index)
        });
        last_or(
            &mut self.posed,
            identity(&(recipe, derivation, &problem.declared.hidden)),
            run,
            |logs| {
                let digest = identity(&*dataset);
                let recipes = [recipe, identity(&(digest, derivation))];
                let whole = match &problem.deriver {
                    Some(deriver) => stored_or(run, recipes[1], job, |job| {
                        job.derive(deriver, problem, &dataset, comparison, logs)
                    })?
                    .map(Arc::new),
                    None => Some(dataset),
                };
                let pose = |whole| {
                    Ok(Posed {
                        public: inventory::without(run.store, &whole, &problem.declared.hidden)?,
                        whole_digest: identity(&*whole),
                        whole,
                        digest,
                        recipes,
                    })
                };
                whole.map(pose).transpose()
            },
        )
    }

    /// Whether the last dataset was made, whatever became of posing it.
    pub fn has_dataset(&self) -> bool {
        matches!(self.dataset, Some((_, Some(Ok(_)))))
    }
}

fn stored_or<'a>(
    run: &Run,
    recipe: Digest,
    job: Option<&mut Job<'a>>,
    make: impl FnOnce(&mut Job<'a>) -> Halted<Dataset>,
) -> Halted<Option<Dataset>> {
    let stored = run
        .store
        .recall::<Dataset>(Memo::Dataset, recipe)?
        .filter(|dataset| run.store.holds(&dataset.files));
    let Some(job) = job else { return Ok(stored) };
    if stored.is_some() && run.order.reuse == Reuse::Always {
        return Ok(stored);
    }
    // A run keeps a dataset that it has made itself, or that another shard of its plan has.
    let ours = run.order.invocation(&run.record.id, run.record.plan);
    let mut users: Vec<Invocation> =
        run.store.recall(Memo::DatasetUsers, recipe)?.unwrap_or_default();
    let is_part_of_this_run = |it: &Invocation| {
        it.group == ours.group && (it.shard != ours.shard || it.origin == ours.origin)
    };
    let dataset =
        match stored.filter(|_| !users.is_empty() && users.iter().all(is_part_of_this_run)) {
            Some(dataset) => dataset,
            None => {
                users.clear();
                let dataset = make(job)?;
                run.store.remember(Memo::Dataset, recipe, &dataset)?;
                dataset
            }
        };
    users.retain(|it| it.shard != ours.shard);
    users.push(ours);
    run.store.remember(Memo::DatasetUsers, recipe, &users)?;
    Ok(Some(dataset))
}

fn last_or<T>(
    last: &mut Last<T>,
    recipe: Digest,
    run: &Run,
    make: impl FnOnce(&mut Vec<Log>) -> Halted<Option<T>>,
) -> Halted<Option<Made<T>>> {
    if let Some((_, made)) = last.as_ref().filter(|(known, _)| *known == recipe) {
        return Ok(made.clone());
    }
    let mut logs = Vec::new();
    let made = match make(&mut logs) {
        Ok(made) => made.map(Arc::new).map(Ok),
        Err(halt) => Some(Err(Arc::new(Attempt {
            outcome: halt.into_outcome()?,
            logs: run.store.keep_logs(&logs)?,
            ..Attempt::default()
        }))),
    };
    Ok(last.insert((recipe, made)).1.clone())
}
