//! Gives each comparison its dataset, making it first if need be.

use std::sync::Arc;

use metewand_protocol::Digest;

use super::Run;
use super::job::Job;
use crate::plan::Comparison;
use crate::record::{Attempt, Dataset, Log, identity};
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
}

/// Something made, or the record that stands for every attempt that needed it.
pub type Made<T> = Result<Arc<T>, Arc<Attempt>>;

/// Comparisons that share a dataset follow one another, so the last of each kind is enough.
#[derive(Default)]
pub struct Supply {
    dataset: Option<(Digest, Made<Dataset>)>,
    posed: Option<(Digest, Made<Posed>)>,
}

impl Supply {
    /// Whether the last dataset was made, whatever became of posing it.
    pub fn has_dataset(&self) -> bool {
        matches!(self.dataset, Some((_, Ok(_))))
    }

    pub fn pose<'a>(
        &mut self,
        run: &'a Run<'a>,
        comparison: &Comparison,
        job: &mut Job<'a>,
    ) -> Halted<Made<Posed>> {
        let (part, problem) =
            (&run.cast.datasets[comparison.dataset], &run.cast.problems[comparison.problem]);
        let inputs = part.materializer.as_ref().map(|_| {
            (&comparison.dataset_parameters, comparison.seeds.dataset, comparison.seeds.index)
        });
        let recipe = identity(&("dataset", part.definition, inputs));
        let dataset = match last_or(&mut self.dataset, recipe, run, |logs| {
            job.make_dataset(part, comparison, logs)
        })? {
            Ok(dataset) => dataset,
            Err(unmade) => return Ok(Err(unmade)),
        };
        let derivation = problem.deriver.as_ref().map(|deriver| {
            (
                deriver.id,
                &comparison.problem_parameters,
                comparison.seeds.derivation,
                comparison.seeds.index,
            )
        });
        last_or(
            &mut self.posed,
            identity(&(recipe, derivation, &problem.declared.hidden)),
            run,
            |logs| {
                let whole = match &problem.deriver {
                    Some(deriver) => {
                        Arc::new(job.derive(deriver, problem, &dataset, comparison, logs)?)
                    }
                    None => dataset.clone(),
                };
                let public =
                    super::inventory::without(run.store, &whole, &problem.declared.hidden)?;
                Ok(Posed {
                    digest: identity(&*dataset),
                    whole_digest: identity(&*whole),
                    whole,
                    public,
                })
            },
        )
    }
}

fn last_or<T>(
    last: &mut Option<(Digest, Made<T>)>,
    recipe: Digest,
    run: &Run,
    make: impl FnOnce(&mut Vec<Log>) -> Halted<T>,
) -> Halted<Made<T>> {
    if let Some((_, made)) = last.as_ref().filter(|(known, _)| *known == recipe) {
        return Ok(made.clone());
    }
    let mut logs = Vec::new();
    let made = match make(&mut logs) {
        Ok(made) => Ok(Arc::new(made)),
        Err(halt) => Err(Arc::new(Attempt {
            outcome: halt.into_outcome()?,
            logs: run.store.keep_logs(&logs)?,
            ..Attempt::default()
        })),
    };
    Ok(last.insert((recipe, made)).1.clone())
}
