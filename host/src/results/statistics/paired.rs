//! The mean of the differences at each seed, with its interval and its test.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

use super::estimate::median_interval;
use super::{Contrast, Interval, Test, VERDICT_CONFIDENCE, median, sort};

/// For so many seeds, all ways to flip the signs of the differences are counted. Fewer give no
/// confident interval without assuming normal differences, and with more the mean is near normal.
const EXACT: std::ops::RangeInclusive<usize> = 6..=14;

/// One seed gives neither an interval nor a test.
pub fn mean_of(differences: &mut [f64]) -> (Contrast, Option<Test>) {
    let sorted = sort(differences);
    if !sorted.iter().all(|it| it.is_finite()) {
        return (Contrast { value: median(sorted), interval: median_interval(sorted) }, None);
    }
    let found = if EXACT.contains(&sorted.len()) { by_signs(sorted) } else { by_student(sorted) };
    let (interval, test) = found.unzip();
    (Contrast { value: mean(sorted), interval }, test)
}

/// Exact for equal values, whose interval has no width.
fn mean(sorted: &[f64]) -> f64 {
    sorted.mean().clamp(sorted[0], sorted[sorted.len() - 1])
}

/// The means of all subsets cut the line into equally likely places for the centre of symmetric
/// differences (Hartigan, 1969). That inverts the test which flips their signs.
fn by_signs(differences: &[f64]) -> Option<(Interval, Test)> {
    let mut sums = vec![0.0];
    for difference in differences {
        sums.extend_from_within(..);
        let half = sums.len() / 2;
        sums[half..].iter_mut().for_each(|sum| *sum += difference);
    }
    let places = sums.len() as f64;
    let mut means: Vec<_> =
        (1..sums.len()).map(|subset| sums[subset] / f64::from(subset.count_ones())).collect();
    let means = sort(&mut means);
    let outside = ((places * (1.0 - VERDICT_CONFIDENCE) / 2.0) as usize).max(1);
    let level = 1.0 - 2.0 * outside as f64 / places;
    let chance = |is_against: fn(&&f64) -> bool| {
        (1 + means.iter().filter(is_against).count()) as f64 / places
    };
    Some((
        Interval { low: means[outside - 1], high: means[means.len() - outside], level },
        Test { worse: chance(|it| **it <= 0.0), better: chance(|it| **it >= 0.0) },
    ))
}

fn by_student(differences: &[f64]) -> Option<(Interval, Test)> {
    let count = differences.len() as f64;
    let student = StudentsT::new(0.0, 1.0, count - 1.0).ok()?;
    let (mean, error) = (mean(differences), differences.std_dev() / count.sqrt());
    let margin = error * student.inverse_cdf(0.5 + VERDICT_CONFIDENCE / 2.0);
    let chance = |statistic: f64| if statistic.is_nan() { 1.0 } else { student.cdf(statistic) };
    margin.is_finite().then(|| {
        (
            Interval { low: mean - margin, high: mean + margin, level: VERDICT_CONFIDENCE },
            Test { worse: chance(-mean / error), better: chance(mean / error) },
        )
    })
}
