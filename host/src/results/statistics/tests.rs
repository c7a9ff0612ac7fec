//! Agreement with SciPy, and whether intervals cover as often as they say.

use super::noise::Noise;
use super::*;

const SLOW: &[f64] = &[108.0, 115.0, 121.0, 124.0, 133.0, 140.0, 171.0];
const FAST: &[f64] = &[96.0, 99.0, 103.0, 104.0, 110.0, 118.0];

#[track_caller]
fn assert_near<const N: usize>(actual: [f64; N], expected: [f64; N]) {
    let is_near = actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-7);
    assert!(is_near, "{actual:?} is not {expected:?}");
}

fn figures(interval: Option<Interval>) -> [f64; 3] {
    interval.map(|it| [it.low, it.high, it.level]).unwrap()
}

fn counting(count: u32, from: f64) -> Vec<f64> {
    (0..count).map(|at| from + f64::from(at)).collect()
}

#[test]
fn a_median_has_the_interval_of_scipys_quantile_test() {
    for (count, expected) in [
        (5, [1.0, 5.0, 0.9375]),
        (6, [1.0, 6.0, 0.96875]),
        (10, [2.0, 9.0, 0.978515625]),
        (100, [40.0, 61.0, 0.96479980]),
        (100_000, [49_690.0, 50_311.0, 0.95044429]),
    ] {
        let estimate = Estimate::of_cost([&counting(count, 1.0)[..]]).unwrap();
        assert_near(figures(estimate.interval), expected);
    }
    assert_eq!(Estimate::of_cost([SLOW]).unwrap().quartiles, [118.0, 136.5]);
}

#[test]
fn ranks_agree_with_scipys_mannwhitneyu() {
    let test = Test::by_ranks((SLOW, FAST));
    assert_near([test.worse, test.better], [0.00407925, 0.99766900]);
    let ratio = Contrast::ratio(&[(SLOW, FAST)]).unwrap();
    assert_near(figures(ratio.interval), [1.03846154, 1.55454545, 0.98601399]);
    assert_near([ratio.value], [1.20089638]);
    let shifted = |count| Test::by_ranks((&counting(count, 7.5), &counting(count, 0.0))).worse;
    assert_near([shifted(50), shifted(80)], [0.00822507, 0.02556951]);
}

#[test]
fn ties_are_no_evidence() {
    assert_near([Test::by_ranks((&[1.0; 9], &[1.0; 9])).worse], [1.0]);
}

#[test]
fn a_few_seeds_agree_with_scipys_ttest() {
    let seeds: [Pair; 3] = [(&[11.0], &[10.0]), (&[22.5], &[20.0]), (&[1.8], &[0.0])];
    let interval = Contrast::difference(&seeds).unwrap().interval;
    assert_near(figures(interval), [-1.25130792, 4.78464125, 0.98]);
    assert_near([Test::of_difference(&seeds).unwrap().worse], [0.02761347]);
}

#[test]
fn more_seeds_agree_with_scipys_permutation_test() {
    let (contrast, test) = paired::mean_of(&mut [1.0, 2.5, 1.8, -0.4, 3.1, 0.7, 2.2, 0.3]);
    assert_near(figures(contrast.interval), [-0.05, 2.8, 0.984375]);
    assert_near(
        [contrast.value, test.unwrap().worse, test.unwrap().better],
        [1.4, 0.01171875, 0.9921875],
    );
}

#[test]
fn a_ratio_lies_in_its_interval_and_turns_over_with_the_sides() {
    let mut noise = Noise::default();
    for (seeds, draws) in [(1, 2), (1, 9), (2, 1), (5, 3), (6, 1), (14, 1), (15, 2)].repeat(20) {
        let mut side = || -> Vec<_> {
            (0..seeds).map(|_| noise.sorted(draws, |it| 1e6 * it.normal().powi(3).exp())).collect()
        };
        let (one, other) = (side(), side());
        let ratio = |one: &[Vec<f64>], other: &[Vec<f64>]| {
            Contrast::ratio(&Vec::from_iter(one.iter().zip(other).map(|(a, b)| (&a[..], &b[..]))))
                .unwrap()
        };
        let (there, back) = (ratio(&one, &other), ratio(&other, &one));
        let interval = there.interval.unwrap();
        assert!((interval.low..=interval.high).contains(&there.value), "{there:?}");
        assert_near(
            [there.value * back.value, interval.low * back.interval.unwrap().high],
            [1.0; 2],
        );
    }
}

#[test]
fn holm_stops_at_the_first_that_stands() {
    let p_values = [0.0048, 0.0064, 0.012, 0.016];
    let family = Family::new(p_values.into_iter());
    assert_eq!(p_values.map(|p| family.rejects(p)), [true, true, false, false]);
}

#[test]
fn one_draw_gives_no_interval() {
    assert_eq!(Estimate::of_cost([&[1.0][..]]).unwrap().interval, None);
    assert_eq!(Contrast::ratio(&[(&[1.0], FAST)]).unwrap().interval, None);
    assert_eq!(Estimate::of_metric([SLOW]).unwrap().interval, None);
    assert_eq!(Contrast::difference(&[(SLOW, FAST)]).unwrap().interval, None);
}

#[test]
fn intervals_cover_as_often_as_their_level() {
    const TRIALS: u32 = 1500;
    let mut draws = Noise::default();
    for (seeds, repetitions) in [(1, 2), (1, 5), (1, 12), (3, 5), (5, 2), (9, 1), (16, 1)] {
        let mut tallies = [(0.0, 0.0); 3];
        for _ in 0..TRIALS {
            // Skewed times around 1e6 and 2e6, with an effect of the seed on each side.
            let mut side = |median: f64| -> Vec<_> {
                let seed = |_| {
                    let effect = if seeds > 1 { draws.normal() } else { 0.0 };
                    draws.sorted(repetitions, |it| median * (0.3 * (effect + it.normal())).exp())
                };
                (0..seeds).map(seed).collect()
            };
            let (slow, fast) = (side(2e6), side(1e6));
            let pairs: Vec<Pair> = slow.iter().zip(&fast).map(|(a, b)| (&a[..], &b[..])).collect();
            let logs =
                |side: &[Vec<f64>]| -> Vec<_> { side.iter().map(|it| [median(it).ln()]).collect() };
            let (slow_logs, fast_logs) = (logs(&slow), logs(&fast));
            let metrics: Vec<Pair> =
                slow_logs.iter().zip(&fast_logs).map(|(a, b)| (&a[..], &b[..])).collect();
            let intervals = [
                (Estimate::of_cost(pairs.iter().map(|it| it.1)).unwrap().interval, 1e6),
                (Contrast::ratio(&pairs).unwrap().interval, 2.0),
                (Contrast::difference(&metrics).unwrap().interval, 2_f64.ln()),
            ];
            for ((covered, level), (interval, truth)) in tallies.iter_mut().zip(intervals) {
                if let Some(it) = interval {
                    *covered += f64::from((it.low..=it.high).contains(&truth)) / f64::from(TRIALS);
                    *level = it.level;
                }
            }
        }
        for (covered, level) in tallies {
            let margin = 3.5 * (level * (1.0 - level) / f64::from(TRIALS)).sqrt();
            assert!(
                (covered - level).abs() <= margin,
                "{seeds}×{repetitions}: {covered} at {level}"
            );
        }
    }
}
