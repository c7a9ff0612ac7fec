//! Where each contestant of a group stands against the others.

use super::Contestant;
use crate::manifest::Ranking;
use crate::results::score::{are_equal, loss};
use crate::results::statistics::Contrast;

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
                && are_equal(quality(other), quality(first))
        };
        let count = rest.iter().take_while(is_level).count();
        let (level, below) = rest.split_at_mut(count);
        level.sort_by(|a, b| a.median_time().total_cmp(&b.median_time()));
        rest = below;
    }
}

/// Fills in the ratios, the differences and the Pareto front. Gives the position of the fastest
/// of those that solved every attempt.
pub fn contrast(field: &mut [Contestant], ranking: Option<&Ranking>) -> Option<usize> {
    let (fastest, ratios) = ratios_to_the_fastest(field).unzip();
    for (at, ratio) in ratios.into_iter().flatten() {
        // Estimates for pairs can go round in a circle, and those in it are tied.
        (field[at].ratio, field[at].ratio_interval) = (Some(ratio.value.max(1.0)), ratio.interval);
    }
    for at in 1..field.len() {
        field[at].metric_difference = field[at].metric_less(&field[0]);
    }
    if let Some(ranking) = ranking {
        mark_pareto_front(field, ranking);
    }
    fastest
}

/// The fastest is the one to which no other has a ratio below 1. Its median need not be the least.
fn ratios_to_the_fastest(field: &[Contestant]) -> Option<(usize, Vec<(usize, Contrast)>)> {
    let solvers = || (0..field.len()).filter(|&at| field[at].has_solved_all());
    let mut fastest =
        solvers().min_by(|&a, &b| field[a].median_time().total_cmp(&field[b].median_time()))?;
    let mut tried = Vec::new();
    loop {
        let ratio = |at: usize| match at == fastest {
            true => Some((at, Contrast { value: 1.0, interval: None })),
            false => Some((at, field[at].times_beside(&field[fastest]).ratio()?)),
        };
        let ratios: Vec<_> = solvers().filter_map(ratio).collect();
        tried.push(fastest);
        let faster = ratios.iter().filter(|(at, ratio)| ratio.value < 1.0 && !tried.contains(at));
        match faster.min_by(|(_, a), (_, b)| a.value.total_cmp(&b.value)) {
            Some(&(at, _)) => fastest = at,
            None => return Some((fastest, ratios)),
        }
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
        if place == best || (place.1 < best.1 && !are_equal(place.1, best.1)) {
            (one.on_pareto_front, best) = (true, place);
        }
    }
}

fn median_loss(one: &Contestant, ranking: &Ranking) -> f64 {
    one.metric.map_or(f64::INFINITY, |metric| loss(Some(ranking), metric.median))
}
