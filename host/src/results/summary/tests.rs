//! Who wins, on times that no clock has a say in.

use super::samples::{Depth, Samples, Seed};
use super::{Conclusion, Contestant, Kind, standings};
use crate::manifest::{Direction, Ranking};
use crate::results::Counts;
use crate::results::draws::tests::single_calls;
use crate::results::statistics::noise::Noise;

const FAILED: f64 = f64::INFINITY;

/// A name, the times at each seed, and the metric.
type Entry<'a> = (&'a str, &'a [f64], f64);

/// With these times at each seed.
fn contestant(name: &str, seeds: &[&[f64]], metric: f64) -> Contestant {
    let count = |is_ok| seeds.concat().iter().filter(|it| it.is_finite() == is_ok).count() as u64;
    let seed = |index| (index, Seed { metric: vec![metric], ..Seed::default() });
    let samples = Samples {
        implementation: name.to_owned(),
        counts: Counts { ok: count(true), failed: count(false), ..Counts::default() },
        times: single_calls(seeds),
        seeds: (0..seeds.len() as u32).map(seed).collect(),
        ..Samples::default()
    };
    Contestant::new(samples, Depth::Ranking)
}

fn conclude(
    entries: &[Entry],
    seeds: usize,
    direction: Direction,
) -> (Conclusion, Vec<Contestant>) {
    let field =
        entries.iter().map(|&(name, times, metric)| contestant(name, &vec![times; seeds], metric));
    rank(field.collect(), direction)
}

fn rank(mut field: Vec<Contestant>, direction: Direction) -> (Conclusion, Vec<Contestant>) {
    let ranking = Ranking { metric: "loss".to_owned(), direction, target: None };
    standings::order(&mut field, Some(&ranking));
    let fastest = standings::contrast(&mut field, Some(&ranking));
    (Conclusion::new(&field, fastest, Some(&ranking), false), field)
}

const QUICK: &[f64] = &[10.0, 11.0, 12.0, 13.0, 14.0];
const CLOSE: &[f64] = &[10.5, 11.5, 12.5, 13.5, 14.5];
const SLOW: &[f64] = &[20.0, 21.0, 22.0, 23.0, 24.0];

#[test]
fn a_winner_is_clearly_faster_or_better_and_worse_in_neither() {
    let cases: [(Entry, Entry, usize, Kind, &str); 11] = [
        (("a", QUICK, 1.0), ("b", SLOW, 1.0 - 1e-12), 1, Kind::Winner, "a is fastest"),
        (("a", QUICK, 4e12 + 1.0), ("b", SLOW, 4e12), 1, Kind::TradeOff, "b has a better loss"),
        (("a", &[1000.0; 5], 1.0), ("b", &[1005.0; 5], 1.0), 1, Kind::Undecided, "too close"),
        (("a", QUICK, 1.0), ("b", CLOSE, 1.0), 1, Kind::Undecided, "too close"),
        (("a", &QUICK[..3], 1.0), ("b", &SLOW[..3], 1.0), 1, Kind::Undecided, "too few"),
        (("a", QUICK, 2.0), ("b", SLOW, 1.0), 1, Kind::TradeOff, "b has a better loss"),
        (("a", QUICK, 1.0), ("b", CLOSE, 2.0), 1, Kind::Undecided, "too close"),
        (("a", &[9.0], 1.0), ("b", &[9.0], 2.0), 6, Kind::Winner, "its loss is better"),
        (("a", SLOW, 1.0), ("b", &[1.0, 2.0, FAILED], 1.0), 1, Kind::TradeOff, "solved 2 of 3"),
        (("a", SLOW, 1.0), ("b", &[FAILED], 0.0), 1, Kind::Winner, "Only a"),
        (("a", &[1.0, FAILED], 1.0), ("b", &[FAILED], 1.0), 1, Kind::Unsolved, "a solved 1 of 2"),
    ];
    for (a, b, seeds, kind, words) in cases {
        let (conclusion, _) = conclude(&[b, a], seeds, Direction::Minimize);
        assert!(conclusion.sentence.contains(words), "{}", conclusion.sentence);
        assert_eq!(conclusion.kind, kind, "{words}");
        assert_eq!(conclusion.winner.as_deref(), (kind == Kind::Winner).then_some("a"));
    }
}

#[test]
fn a_slow_rival_gains_nothing_by_failing_on_a_seed() {
    let outcome = |times: [f64; 4]| {
        let seeds = times.map(|time| [time; 5]);
        let rival = contestant("b", &seeds.each_ref().map(|it| &it[..]), 1.0);
        rank(vec![contestant("a", &[QUICK; 4], 1.0), rival], Direction::Minimize).0.sentence
    };
    assert_eq!(
        outcome([90.0, 99.0, 95.0, FAILED]),
        "a is fastest, and its loss is no worse; b solved 15 of 20."
    );
    assert_eq!(
        outcome([11.0, 14.0, 13.0, FAILED]),
        "No winner: a is not clearly faster than b, which solved 15 of 20."
    );
}

#[test]
fn the_pareto_front_follows_the_direction() {
    let entries = [("quick", QUICK, 1.0), ("close", CLOSE, 3.0), ("slow", SLOW, 2.0)];
    let front = |direction| -> Vec<_> {
        let field = conclude(&entries, 1, direction).1.into_iter();
        field.filter(|one| one.on_pareto_front).map(|one| one.implementation).collect()
    };
    assert_eq!(front(Direction::Minimize), ["quick"]);
    assert_eq!(front(Direction::Maximize), ["close", "quick"]);
}

#[test]
fn the_fastest_is_chosen_by_the_estimator_of_the_ratios() {
    // `a` has the least median over the seeds, but takes longer than `b` on two of three.
    let field = vec![
        contestant("a", &[&[20.0], &[50.0], &[900.0]], 1.0),
        contestant("b", &[&[10.0], &[60.0], &[450.0]], 1.0),
    ];
    let (_, field) = rank(field, Direction::Minimize);
    let expected = (2.0 * 2.0 * 50.0_f64 / 60.0).cbrt();
    assert!((field[0].ratio.unwrap() - expected).abs() < 1e-12);
    assert_eq!(field[1].ratio, Some(1.0));
}

#[test]
fn twins_have_a_winner_in_at_most_one_run_of_twenty_whatever_their_noise() {
    let mut noise = Noise::default();
    let shapes: [fn(f64) -> f64; 2] = [f64::exp, |z| 2.0 + z.signum() + z / 100.0];
    for (shape, draws) in shapes.into_iter().flat_map(|it| [4, 5, 10, 30].map(|n| (it, n))) {
        let has_winner = |_: &u32| {
            let mut twin = |name| {
                contestant(name, &[&noise.sorted(draws, |it| 1e6 * shape(it.normal()))], 1.0)
            };
            rank(vec![twin("a"), twin("b")], Direction::Minimize).0.winner.is_some()
        };
        assert!((0..400).filter(has_winner).count() <= 20, "{draws} draws");
    }
}
