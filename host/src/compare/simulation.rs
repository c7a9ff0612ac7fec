//! How often a comparison errs, on seeded noise.

use super::side::{Configuration, Seed};
use super::{Comparison, Results, Side, Verdict};
use crate::results::Counts;
use crate::results::statistics::draws::Draws;

const RUNS: usize = 200;

/// Fifty configurations with 5% noise, of which the first takes `factor` times as long.
fn results(draws: &mut Draws, repetitions: u64, factor: f64) -> Results {
    let side = |number: usize| {
        let configuration = Configuration { dataset: number.to_string(), ..Default::default() };
        let mean = if number == 0 { 1e6 * factor } else { 1e6 };
        let times =
            draws.sorted(repetitions as usize, |draws| mean * (1.0 + 0.05 * draws.normal()));
        let side = Side {
            counts: Counts { ok: repetitions, ..Counts::default() },
            solved: repetitions,
            seeds: [(0, Seed { times, ..Seed::default() })].into(),
            ..Side::new(configuration.clone(), None)
        };
        (configuration, side)
    };
    (0..50).map(side).collect()
}

fn comparisons(repetitions: u64, factor: f64) -> impl Iterator<Item = Comparison> {
    let mut draws = Draws::default();
    (0..RUNS).map(move |_| {
        let base = results(&mut draws, repetitions, 1.0);
        Comparison::between(&base, &results(&mut draws, repetitions, factor), 0.05)
    })
}

#[test]
fn noise_raises_an_alarm_in_at_most_one_run_of_twenty() {
    let alarms = comparisons(10, 1.0).filter(|comparison| !comparison.passed).count();
    eprintln!("{alarms} alarms in {RUNS}");
    assert!(alarms * 20 <= RUNS);
}

#[test]
fn one_slowdown_of_a_fifth_among_fifty_is_caught() {
    let is_caught = |comparison: &Comparison| {
        let mut changes = comparison.configurations.iter();
        changes.any(|it| it.configuration.dataset == "0" && it.verdict == Verdict::Slower)
    };
    let caught = comparisons(10, 1.2).filter(is_caught).count();
    eprintln!("{caught} caught in {RUNS}");
    assert!(caught * 20 >= RUNS * 19);
}

#[test]
fn too_few_repetitions_fail_and_name_a_number_that_will_do() {
    let few = comparisons(6, 2.0).next().unwrap();
    assert!(!few.passed && few.sentence.contains("at least 7 repetitions"), "{}", few.sentence);
    assert_eq!(comparisons(7, 2.0).next().unwrap().configurations[0].verdict, Verdict::Slower);
}
