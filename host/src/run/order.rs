//! What a run is asked to do.

use metewand_protocol::Digest;

use super::Reuse;
use crate::manifest::{Benchmark, Implementation, Key, Mistake};
use crate::plan::{Plan, Selection, Share};
use crate::plugins::Lineup;
use crate::provision::Pins;
use crate::record::{Invocation, identity, short_id};
use crate::system::Seat;

/// What to run, all of it checked.
#[derive(Clone)]
pub struct Order<'a> {
    pub benchmark: &'a Benchmark,
    pub plan: Plan<'a>,
    pub selection: &'a Selection,
    pub lineup: &'a Lineup,
    pub reuse: Reuse,
    /// The unfinished run that this one carries on.
    pub continues: Option<Invocation>,
    /// Try again what has failed.
    pub retries: bool,
    /// The `--set` arguments, for the record.
    pub overrides: Vec<String>,
    pub git_commit: Option<String>,
    /// The part of the selection to run, if not all.
    pub share: Option<&'a Share>,
    /// The `--shard` that stands for that part.
    pub shard: Option<String>,
    /// Where the work is meant to run, if not on this machine.
    pub place: Option<String>,
    /// The workers as a submitter found them.
    pub pins: Option<&'a Pins>,
}

impl<'a> Order<'a> {
    /// All that is selected and missing, on this machine.
    pub fn new(
        benchmark: &'a Benchmark,
        plan: Plan<'a>,
        selection: &'a Selection,
        lineup: &'a Lineup,
    ) -> Self {
        let (continues, overrides, git_commit, share, shard, place, pins) = Default::default();
        Self {
            benchmark,
            plan,
            selection,
            lineup,
            reuse: Reuse::Always,
            continues,
            retries: true,
            overrides,
            git_commit,
            share,
            shard,
            place,
            pins,
        }
    }

    /// Why the selected implementations cannot have their cores on this machine, if so.
    pub fn lack_of_cores(&self) -> Option<Mistake> {
        let (benchmark, jobs) = (self.benchmark, self.benchmark.jobs);
        let all = benchmark.implementations.iter().zip(&self.selection.implementations);
        let (widest, _) = all.filter(|it| *it.1).max_by_key(|(it, _)| it.settings.threads)?;
        let (name, threads, cores) = (&widest.name, widest.settings.threads, Seat::most_cores(1));
        if threads > cores {
            let has_own = benchmark.document.value["implementations"][name]["run"].get("threads");
            let table = has_own.map_or(Key::from_iter(["run"]), |_| widest.worker.key.join("run"));
            let mistake = table.join("threads").mistake(format!(
                "`{name}` needs {threads} cores, and this process may use {cores}"
            ));
            return Some(mistake.hint("lower `threads`, or lift any affinity mask or CPU quota"));
        }
        let most = (1..=jobs.min(cores)).rfind(|&jobs| threads <= Seat::most_cores(jobs))?;
        (most < jobs).then(|| {
            let needed = jobs.saturating_mul(threads);
            let message = match needed > cores {
                true => {
                    format!("{jobs} jobs need {needed} cores, and this process may use {cores}")
                }
                false => {
                    format!("{jobs} jobs cannot all have the same kinds of core on this processor")
                }
            };
            let mistake = Key::from_iter(["run", "jobs"]).mistake(message);
            mistake.hint(format!("with `threads = {threads}`, the most is {most}"))
        })
    }

    /// Whether it builds, materializes and measures all that it selects.
    pub(super) fn starts_over(&self) -> bool {
        self.reuse != Reuse::Always && self.continues.is_none()
    }

    /// Whether an implementation gets further rounds. Shares need a count that is known in advance.
    pub(super) fn is_open_ended(&self, implementation: &Implementation) -> bool {
        implementation.settings.is_automatic && self.share.is_none() && self.place.is_none()
    }

    pub(super) fn selection_digest(&self) -> Digest {
        identity(&(self.selection, &self.place))
    }

    /// What the record of a run keeps of this order, given the run's ID and the digest of its plan.
    pub(super) fn invocation(&self, id: &str, plan: Digest) -> Invocation {
        let (selection, earlier) = (self.selection_digest(), self.continues.as_ref());
        // Shards run apart, so only their plan can tell that they belong together.
        let group = if self.shard.is_some() { short_id(&(plan, selection)) } else { id.to_owned() };
        Invocation {
            selection,
            shard: self.shard.clone(),
            reuses: self.reuse == Reuse::Always,
            origin: earlier.map_or(id.to_owned(), |it| it.origin.clone()),
            group: earlier.map_or(group, |it| it.group.clone()),
        }
    }
}
