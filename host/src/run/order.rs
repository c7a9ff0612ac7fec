//! What a run is asked to do.

use metewand_protocol::Digest;

use super::Reuse;
use crate::manifest::{Benchmark, Implementation};
use crate::plan::{Plan, Selection, Share};
use crate::plugins::Lineup;
use crate::provision::Pins;
use crate::record::{Invocation, identity, short_id};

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
