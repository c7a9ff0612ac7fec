//! How often a comparison errs, on seeded noise.

use super::configuration::Configuration;
use super::{Comparison, Results, Side, Verdict};
use crate::results::Counts;
use crate::results::draws::tests::single_calls;
use crate::results::statistics::noise::Noise;

const RUNS: usize = 200;

/// Fifty configurations with 5% noise, of which the first takes `factor` times as long.
fn results(draws: &mut Noise, repetitions: u64, factor: f64) -> Results {
    let side = |number: usize| {
        let configuration = Configuration { dataset: number.to_string(), ..Default::default() };
        let mean = if number == 0 { 1e6 * factor } else { 1e6 };
        let times =
            draws.sorted(repetitions as usize, |draws| mean * (1.0 + 0.05 * draws.normal()));
        let side = Side {
            counts: Counts { ok: repetitions, ..Counts::default() },
            solved: repetitions,
            times: single_calls(&[&times]).into_draws(),
            runs: ["one run".to_owned()].into(),
            configuration: configuration.clone(),
            ..Side::default()
        };
        (configuration, side)
    };
    (0..50).map(side).collect()
}

fn comparisons(repetitions: u64, factor: f64) -> impl Iterator<Item = Comparison> {
    let mut draws = Noise::default();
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
fn too_few_repetitions_leave_it_open_and_name_a_number_that_will_do() {
    let few = comparisons(4, 1.4).next().unwrap();
    let change = few.configurations.iter().find(|it| it.configuration.dataset == "0").unwrap();
    assert!(few.passed && change.verdict == Verdict::Unproven);
    assert_eq!(change.reason.as_deref(), Some("about 8 processes would settle it"));
    assert_eq!(comparisons(8, 1.4).next().unwrap().configurations[0].verdict, Verdict::Slower);
}

#[test]
fn a_slowdown_beyond_the_threshold_is_hardly_ever_called_unchanged() {
    let is_hidden = |comparison: &Comparison| {
        let mut changes = comparison.configurations.iter();
        changes.any(|it| it.configuration.dataset == "0" && it.verdict == Verdict::Unchanged)
    };
    assert!(comparisons(5, 1.06).filter(is_hidden).count() * 50 <= RUNS);
}
