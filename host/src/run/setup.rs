//! `reuse_setup`: which attempts can share one set-up.

use indexmap::IndexMap;
use metewand_protocol::{ArgumentsRequest, Capability, Digest};

use super::job::Job;
use crate::record::{Phase, Series, identity};
use crate::worker::{Blueprint, Halt, Halted};

/// The names that a set-up asks for. None if it takes whatever there is.
pub type Named = Option<Vec<String>>;

/// Equal for series whose set-ups would be given the same values.
pub fn key(named: &Named, series: &Series) -> Digest {
    let context = &series.context;
    let Some(names) = named else { return identity(&series.id) };
    let values = names.iter().map(|name| {
        match (series.implementation_parameters.get(name), context.problem_parameters.get(name)) {
            (None, None) if name.starts_with("seed") => {
                identity(&(context.seed, context.posed_digest))
            }
            (None, None) => identity(&context.posed_digest),
            values => identity(&values),
        }
    });
    identity(&values.collect::<Vec<_>>())
}

/// The positions of `keys`, equal ones together.
pub fn groups(keys: impl Iterator<Item = Option<Digest>>) -> Vec<Vec<usize>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    keys.enumerate().for_each(|(position, key)| groups.entry(key).or_default().push(position));
    groups.into_values().collect()
}

impl<'a> Job<'a> {
    /// Asks the worker. If it does not answer, its attempts will say why.
    pub fn setup_names(&mut self, blueprint: &'a Blueprint) -> Halted<Named> {
        let asked = self.pool.take(blueprint, &mut Vec::new()).and_then(|mut worker| {
            let answer = worker
                .offers(Capability::Arguments)
                .then(|| worker.call(Phase::Prepare, &ArgumentsRequest {}))
                .transpose()?;
            self.pool.keep(worker, &mut Vec::new())?;
            Ok(answer.and_then(|answer| answer.response.setup))
        });
        asked.or_else(|halt: Halt| halt.into_outcome().map(|_| None))
    }
}
