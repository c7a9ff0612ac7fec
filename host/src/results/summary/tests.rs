//! Who wins, on times that no clock has a say in.

use super::samples::{Depth, Samples, Seed};
use super::{Conclusion, Contestant, Kind, standings};
use crate::manifest::{Direction, Ranking};
use crate::results::Counts;

const FAILED: f64 = f64::INFINITY;

/// A name, the times at each seed, and the metric.
type Entry<'a> = (&'a str, &'a [f64], f64);

fn conclude(entries: &[Entry], seeds: u32, direction: Direction) -> (Conclusion, Vec<Contestant>) {
    let contestant = |&(name, times, metric): &Entry| {
        let count = |is_ok| {
            times.iter().filter(|it| it.is_finite() == is_ok).count() as u64 * u64::from(seeds)
        };
        let seed =
            |index| Seed { index, times: times.to_vec(), metric: vec![metric], ..Seed::default() };
        let samples = Samples {
            implementation: name.to_owned(),
            counts: Counts { ok: count(true), failed: count(false), ..Counts::default() },
            seeds: (0..seeds).map(seed).collect(),
            ..Samples::default()
        };
        Contestant::new(samples, Depth::Ranking)
    };
    let mut field: Vec<_> = entries.iter().map(contestant).collect();
    let ranking = Ranking { metric: "loss".to_owned(), direction, target: None };
    standings::order(&mut field, Some(&ranking));
    standings::contrast(&mut field, Some(&ranking));
    (Conclusion::new(&field, Some(&ranking), false), field)
}

const QUICK: &[f64] = &[10.0, 11.0, 12.0, 13.0, 14.0];
const CLOSE: &[f64] = &[10.5, 11.5, 12.5, 13.5, 14.5];
const SLOW: &[f64] = &[20.0, 21.0, 22.0, 23.0, 24.0];

#[test]
fn a_winner_is_clearly_faster_or_better_and_worse_in_neither() {
    let cases: [(Entry, Entry, u32, Kind, &str); 9] = [
        (("a", QUICK, 1.0), ("b", SLOW, 1.0 - 1e-9), 1, Kind::Winner, "a is fastest"),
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
        let (_, mut field) =
            conclude(&[("a", QUICK, 1.0), ("b", SLOW, 1.0)], 4, Direction::Minimize);
        let rival = &mut field[1];
        rival.seeds.iter_mut().zip(times).for_each(|(seed, time)| seed.times = vec![time; 5]);
        (rival.solved, rival.ratio) = (15, None);
        Conclusion::new(&field, None, true).sentence
    };
    assert_eq!(
        outcome([90.0, 99.0, 95.0, FAILED]),
        "a is fastest to the target; b solved 15 of 20."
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
