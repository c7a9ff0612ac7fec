//! Where each contestant of a group stands against the others.

use super::Contestant;
use crate::manifest::Ranking;
use crate::results::score::{loss, slack};

pub fn order(field: &mut [Contestant], by_quality: Option<&Ranking>) {
    let unsolved = |one: &Contestant| match one.counts.ranked() {
        0 => f64::INFINITY,
        ranked => (ranked - one.solved) as f64 / ranked as f64,
    };
    let quality = |one: &Contestant| by_quality.map_or(0.0, |ranking| median_loss(one, ranking));
    field.sort_by(|a, b| {
        (unsolved(a).total_cmp(&unsolved(b)))
            .then((a.diverged > 0).cmp(&(b.diverged > 0)))
            .then(quality(a).total_cmp(&quality(b)))
    });
    let mut rest = field;
    while let [first, ..] = &*rest {
        let is_level = |other: &&Contestant| {
            (unsolved(other), other.diverged > 0) == (unsolved(first), first.diverged > 0)
                && quality(other) <= quality(first) + slack(quality(first))
        };
        let count = rest.iter().take_while(is_level).count();
        let (level, below) = rest.split_at_mut(count);
        level.sort_by(|a, b| a.median_time().total_cmp(&b.median_time()));
        rest = below;
    }
}

/// The position of the fastest of those that solved every attempt.
pub fn fastest(field: &[Contestant]) -> Option<usize> {
    (0..field.len())
        .filter(|&at| field[at].has_solved_all())
        .min_by(|&a, &b| field[a].median_time().total_cmp(&field[b].median_time()))
}

/// Fills in the ratios, the differences and the Pareto front.
pub fn contrast(field: &mut [Contestant], ranking: Option<&Ranking>) {
    let fastest = fastest(field);
    for at in 0..field.len() {
        let reference = fastest.filter(|_| field[at].has_solved_all());
        if reference == Some(at) {
            field[at].ratio = Some(1.0);
        } else if let Some(ratio) = reference.and_then(|it| field[at].time_over(&field[it])) {
            (field[at].ratio, field[at].ratio_interval) = (Some(ratio.value), ratio.interval);
        }
        if at > 0 {
            field[at].metric_difference = field[at].metric_less(&field[0]);
        }
    }
    if let Some(ranking) = ranking {
        mark_pareto_front(field, ranking);
    }
}

/// The figures of one that failed or diverged at times leave out its worst, so it has no place.
fn mark_pareto_front(field: &mut [Contestant], ranking: &Ranking) {
    let mut placed: Vec<_> = field
        .iter_mut()
        .filter(|one| one.counts.unsuccessful() + one.diverged == 0 && one.metric.is_some())
        .filter_map(|one| Some(((one.result_time_ns?.median, median_loss(one, ranking)), one)))
        .collect();
    placed.sort_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let mut best = (0.0, f64::INFINITY);
    for (place, one) in placed {
        if place == best || place.1 < best.1 - slack(best.1) {
            (one.on_pareto_front, best) = (true, place);
        }
    }
}

fn median_loss(one: &Contestant, ranking: &Ranking) -> f64 {
    one.metric.map_or(f64::INFINITY, |metric| loss(Some(ranking), metric.median))
}
