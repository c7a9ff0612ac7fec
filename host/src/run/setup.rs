//! `reuse_setup`: which attempts can share one set-up.

use std::time::Duration;

use indexmap::IndexMap;
use metewand_protocol::Digest;

use super::Run;
use super::ground::Entry;
use super::job::Job;
use super::queue::Task;
use super::signatures::arguments;
use crate::plan::repetitions_in;
use crate::record::{Series, identity};
use crate::worker::{Blueprint, Halted, SetupSpan, Worker};

/// The names that a set-up asks for. None if it takes whatever there is.
pub type Named = Option<Vec<String>>;

/// Equal for series whose set-ups would be given the same values, and see the same dataset: that
/// of the series, without what its problem has `hidden`.
pub fn key(named: &Named, series: &Series, hidden: &[String]) -> Digest {
    let context = &series.context;
    let dataset = (context.posed_digest, hidden);
    let Some(names) = named else { return identity(&series.id) };
    let values = names.iter().map(|name| {
        match (series.implementation_parameters.get(name), context.problem_parameters.get(name)) {
            (None, None) if name.starts_with("seed") => identity(&(context.seed, dataset)),
            (None, None) => identity(&dataset),
            values => identity(&values),
        }
    });
    identity(&values.collect::<Vec<_>>())
}

/// The positions in `order`, with those of entries that share a set-up together.
pub fn groups(entries: &[Entry], order: Vec<usize>) -> Vec<Vec<usize>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    order.into_iter().for_each(|at| groups.entry(entries[at].setup_key).or_default().push(at));
    groups.into_values().collect()
}

/// Whether the process that has just made `task` must make all attempts at this seed that share
/// its set-up, because the time budget has no room for that set-up in another.
pub fn is_the_last(worker: &mut Worker, task: &Task, run: &Run) -> bool {
    let (entry, history) = (task.entry(), &mut worker.history);
    let Some((key, time)) = history.setup else { return false };
    // A program's set-up outlasts its processes, until another set-up takes its place.
    if worker.blueprint.declared.form.is_program()
        && task.entries().iter().all(|other| other.setup_key == Some(key))
    {
        return false;
    }
    let span = history.setup_span.get_or_insert_with(|| {
        let later = repetitions_in(task.pass.number, entry.repetitions()).end..entry.repetitions();
        let has_later_pass = entry.due_among(later).next().is_some();
        // Seeds are the draws, so a process for each of them comes before further ones for this.
        let later_seeds = run.benchmark().seeds - entry.series.context.seed_index - 1;
        match () {
            () if has_later_pass && run.budget.reserve(time, time * later_seeds) => SetupSpan::Pass,
            () if later_seeds > 0 && !run.budget.reserve(time, Duration::ZERO) => SetupSpan::Run,
            () if has_later_pass => SetupSpan::Seed,
            () => SetupSpan::Pass,
        }
    });
    *span != SetupSpan::Pass
}

impl<'a> Job<'a> {
    pub fn setup_names(&mut self, blueprint: &'a Blueprint) -> Halted<Named> {
        Ok(self.ask_if_it_starts(blueprint, arguments)?.flatten().and_then(|answer| answer.setup))
    }
}
