//! The comparison: for each dataset and problem, how each implementation fared over all its
//! seeds and repetitions, and which is better.

mod conclusion;
mod contestant;
mod curve;
mod duel;
mod notes;
mod samples;
mod standings;
#[cfg(test)]
mod tests;

use indexmap::IndexMap;
use metewand_protocol::json::Object;
use serde::Serialize;

pub use conclusion::{Conclusion, Kind};
pub use contestant::Contestant;
pub use duel::LEAD_ACROSS_RUNS;
use notes::Circumstances;
use samples::{Depth, Samples};

use crate::manifest::{Ranking, Timing};
use crate::record::{Label, Series};
use crate::store::Stored;

/// Beyond this many attempts, a plain summary saves memory by leaving out CPU time and peak memory.
const MOST_WITH_RESOURCES: u64 = 200_000;

#[derive(Serialize)]
pub struct Group {
    pub dataset: String,
    pub dataset_parameters: Object,
    pub problem: String,
    pub problem_parameters: Object,
    pub ranking: Option<Ranking>,
    /// Whether times are times to a target: the problem's, or one that only its evaluator knows.
    pub has_target: bool,
    pub timing: Timing,
    pub conclusion: Conclusion,
    /// What a reader should know before trusting the figures, in sentences.
    pub notes: Vec<String>,
    /// Those that solved more come first. Then, without a target, the better metric; then the faster.
    pub implementations: Vec<Contestant>,
}

impl Group {
    pub fn title(&self) -> String {
        format!(
            "{} / {}",
            Label(&self.dataset, &self.dataset_parameters),
            Label(&self.problem, &self.problem_parameters)
        )
    }
}

/// Gathers attempts into groups, in the order of the plan.
#[derive(Default)]
pub struct Summary {
    depth: Depth,
    attempts: u64,
    groups: IndexMap<String, Gathering>,
    /// The last series, and the positions of its group and contestant.
    last: Option<(i64, usize, usize)>,
}

struct Gathering {
    first: Series,
    circumstances: Circumstances,
    contestants: IndexMap<String, Samples>,
}

impl Summary {
    /// One that also has every metric, the curves and the distributions of times.
    pub fn detailed() -> Self {
        Self { depth: Depth::Everything, ..Self::default() }
    }

    pub fn add(&mut self, series: &Series, stored: &Stored) {
        let (_, group, contestant) = match self.last.filter(|(id, ..)| *id == series.id) {
            Some(place) => place,
            None => self.place(series),
        };
        self.last = Some((series.id, group, contestant));
        self.attempts += 1;
        if self.attempts > MOST_WITH_RESOURCES && self.depth == Depth::Resources {
            self.depth = Depth::Ranking;
        }
        let group = &mut self.groups[group];
        group.circumstances.add(&series.context, stored);
        group.contestants[contestant].add(&series.context, stored, self.depth);
    }

    fn place(&mut self, series: &Series) -> (i64, usize, usize) {
        let group = self.groups.entry(format!("{:?}", (series.dataset(), series.problem())));
        let group_position = group.index();
        let group = group.or_insert_with(|| Gathering {
            first: series.clone(),
            circumstances: Circumstances::default(),
            contestants: IndexMap::new(),
        });
        let contestant = group.contestants.entry(format!("{:?}", series.implementation()));
        let position = contestant.index();
        contestant.or_insert_with(|| Samples::new(series));
        (series.id, group_position, position)
    }

    pub fn finish(self) -> Vec<Group> {
        self.groups.into_values().map(|group| group.finish(self.depth)).collect()
    }
}

impl Gathering {
    fn finish(self, depth: Depth) -> Group {
        let context = &self.first.context;
        let ranking = context.ranking.as_ref();
        let has_target = ranking.is_some_and(|ranking| ranking.target.is_some())
            || self.contestants.values().any(|samples| samples.has_met_a_target);
        let mut field: Vec<_> =
            self.contestants.into_values().map(|samples| Contestant::new(samples, depth)).collect();
        // With a target, all that reach it are equally good.
        let by_quality = ranking.filter(|_| !has_target);
        standings::order(&mut field, by_quality);
        let conclusion = match self.circumstances.mixtures()[..] {
            [] => {
                let fastest = standings::contrast(&mut field, ranking);
                Conclusion::new(&field, fastest, by_quality, has_target)
            }
            ref mixtures => Conclusion::incomparable(mixtures),
        };
        let notes = self.circumstances.notes(&field, context.timing);
        field.iter_mut().for_each(|one| (one.seeds, one.draws) = Default::default());
        Group {
            dataset: context.dataset.clone(),
            dataset_parameters: context.dataset_parameters.clone(),
            problem: context.problem.clone(),
            problem_parameters: context.problem_parameters.clone(),
            ranking: context.ranking.clone(),
            has_target,
            timing: context.timing,
            conclusion,
            notes,
            implementations: field,
        }
    }
}
