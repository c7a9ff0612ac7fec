//! Performance profiles (Dolan and Moré, 2002): on what share of a problem's datasets each
//! implementation comes within a factor of the fastest.

use indexmap::IndexMap;
use metewand_protocol::json::Object;
use serde::Serialize;

use super::Group;
use super::statistics::sort;
use super::summary::Kind;
use crate::record::Label;

#[derive(Serialize)]
pub struct Profile {
    pub problem: String,
    pub problem_parameters: Object,
    /// Without a target, the profile says nothing of the quality of the results.
    pub has_target: bool,
    pub datasets: usize,
    pub implementations: Vec<Line>,
}

#[derive(Serialize)]
pub struct Line {
    pub implementation: String,
    pub implementation_parameters: Object,
    /// Those on which it was measured.
    pub datasets: usize,
    /// Each factor at which its share rises, with the share from there on.
    pub steps: Vec<[f64; 2]>,
}

/// One for each problem. A dataset is solved by those that solved every attempt on it. Shares are
/// of all datasets, or one that takes on only the easiest would lead.
pub fn profiles(groups: &[Group]) -> Vec<Profile> {
    let mut problems = IndexMap::<_, Vec<_>>::new();
    let is_ranked = |group: &&Group| {
        group.conclusion.kind != Kind::Incomparable
            && group.implementations.iter().any(|one| one.counts.ranked() > 0)
    };
    for group in groups.iter().filter(is_ranked) {
        let problem = Label(&group.problem, &group.problem_parameters);
        problems.entry(format!("{problem:?}")).or_default().push(group);
    }
    problems.values().map(|groups| profile(groups)).collect()
}

fn profile(groups: &[&Group]) -> Profile {
    let mut lines = IndexMap::new();
    for group in groups {
        let field = || group.implementations.iter().filter(|one| one.counts.ranked() > 0);
        let costs: Vec<_> = field()
            .map(|one| if one.has_solved_all() { one.median_time() } else { f64::INFINITY })
            .collect();
        for (one, factor) in field().zip(factors(&costs)) {
            lines.entry(format!("{:?}", one.label())).or_insert((one, Vec::new())).1.push(factor);
        }
    }
    let lines = lines.into_values().map(|(one, mut factors)| Line {
        implementation: one.implementation.clone(),
        implementation_parameters: one.implementation_parameters.clone(),
        datasets: factors.len(),
        steps: steps(&mut factors, groups.len()),
    });
    Profile {
        problem: groups[0].problem.clone(),
        problem_parameters: groups[0].problem_parameters.clone(),
        has_target: groups.iter().any(|group| group.has_target),
        datasets: groups.len(),
        implementations: lines.collect(),
    }
}

fn factors(costs: &[f64]) -> impl Iterator<Item = f64> {
    let least = costs.iter().copied().fold(f64::MAX, f64::min).max(1.0);
    costs.iter().map(move |cost| cost.max(1.0) / least)
}

fn steps(factors: &mut [f64], datasets: usize) -> Vec<[f64; 2]> {
    let sorted = sort(factors);
    let share = |factor| sorted.partition_point(|&it| it <= factor) as f64 / datasets as f64;
    let distinct = sorted.chunk_by(|a, b| a == b).map(|equal| equal[0]);
    distinct.filter(|factor| factor.is_finite()).map(|factor| [factor, share(factor)]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profile_counts_the_datasets_within_each_factor() {
        const UNSOLVED: f64 = f64::INFINITY;
        let costs = [[2.0, 4.0], [30.0, 10.0], [5.0, UNSOLVED], [UNSOLVED, UNSOLVED], [7.0, 7.0]];
        let line = |solver| steps(&mut costs.map(|row| factors(&row).nth(solver).unwrap()), 5);
        assert_eq!(line(0), [[1.0, 0.6], [3.0, 0.8]]);
        assert_eq!(line(1), [[1.0, 0.4], [2.0, 0.6]]);
    }
}
