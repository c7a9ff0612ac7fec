//! How much a time or a metric has changed, and how surely.

use serde::Serialize;

use super::{Side, Verdict};
use crate::record::first_call_slack;
use crate::results::LEAD_ACROSS_RUNS;
use crate::results::draws::{Kind, Pairing};
use crate::results::score::{loss, slack};
use crate::results::statistics::{
    Contrast, Estimate, Family, Pair, Test, draws_needed, median, sort, spelled,
};

/// The change between two runs of the same code, on an idle machine and on a busy one.
const DRIFT: f64 = 0.1;
const DRIFT_UNDER_LOAD: f64 = LEAD_ACROSS_RUNS - 1.0;
/// A worsening by this much at one seed is a regression, whatever the other seeds show.
const LARGE: f64 = 0.5;
/// Without an interval of its own, a seed's time must have worsened by this much instead, and by
/// more nanoseconds than one interruption of a short call takes.
const LARGE_IF_UNREPEATED: f64 = 2.0;
const INTERRUPTION_NS: f64 = 1e6;
/// A seed without an interval must also have changed this many times as much as the median seed.
const OUTLYING: f64 = 10.0;

#[derive(Serialize)]
pub struct Evidence {
    pub base: f64,
    pub new: f64,
    /// As a part of the base: 0.2 is 20% more.
    pub change: Contrast,
    /// The change, turned so that more is worse.
    #[serde(serialize_with = "spelled")]
    pub worsening: f64,
    /// None where it needs none, is not judged, or has no independent draws.
    pub test: Option<Test>,
    /// The `seed_index` of each seed that has worsened greatly.
    pub regressed_seeds: Vec<u32>,
    /// The least and the most that it can have worsened, if the draws allow saying.
    #[serde(skip)]
    bounds: Option<(f64, f64)>,
    /// A change that must be exceeded, because the two sides were not interleaved.
    #[serde(skip)]
    pub drift: f64,
    /// The largest change that passes.
    #[serde(skip)]
    threshold: f64,
    #[serde(skip)]
    seeds: usize,
    /// The fewest that a side has at a seed.
    #[serde(skip)]
    draws: usize,
}

impl Evidence {
    /// `is_apart` if the sides are known to have no run in common.
    pub fn of_time(
        base: &Side,
        new: &Side,
        kind: Kind,
        threshold: f64,
        is_apart: bool,
    ) -> Option<Self> {
        let times = new.times.beside(kind, &base.times, kind);
        let drift = match is_apart || times.is_from_different_runs {
            true if base.load.is_busy() || new.load.is_busy() => DRIFT_UNDER_LOAD,
            true => DRIFT,
            false => 0.0,
        };
        let mut evidence = Self::bare(&times, times.ratio()?.map(|ratio| ratio - 1.0), threshold)?;
        if kind == Kind::First {
            let later = new.times.estimate(Kind::Typical)?.median;
            evidence.threshold = threshold.max(first_call_slack(later) / evidence.base.max(1.0));
        }
        let least = evidence.threshold.max(drift);
        let ratios: Vec<_> =
            times.pairs().iter().filter_map(|it| Contrast::ratio(&[*it])).collect();
        let usual = median_size(ratios.iter().map(|ratio| ratio.value.ln()));
        let has_regressed =
            |(ratio, (new, base)): (&Contrast, Pair)| match ratio.confident_interval() {
                Some(interval) => interval.low - 1.0 > least.max(LARGE),
                None => {
                    ratio.value - 1.0 > least.max(LARGE_IF_UNREPEATED)
                        && ratio.value.ln() > OUTLYING * usual
                        && median(new) - median(base) > INTERRUPTION_NS
                }
            };
        Some(Self {
            test: times.test_of_ratio(),
            regressed_seeds: seeds_where(
                &times,
                ratios.iter().zip(times.pairs()).map(has_regressed),
            ),
            drift,
            ..evidence
        })
    }

    pub fn of_metric(base: &Side, new: &Side, threshold: f64) -> Option<Self> {
        let ranking = new.ranking.as_ref()?;
        base.ranking.as_ref().filter(|it| it.metric == ranking.metric)?;
        let values = new.metric.beside(Kind::Typical, &base.metric, Kind::Typical);
        let (seeds, sign) = (values.pairs(), loss(Some(ranking), 1.0));
        let (new_median, base_median) = medians(&seeds)?;
        let relative = |difference: f64| match difference.abs() <= slack(base_median, new_median) {
            true => 0.0,
            false => difference / base_median.abs(),
        };
        let change = Contrast::difference(&seeds)?.map(relative);
        let evidence =
            Self { worsening: sign * change.value, ..Self::bare(&values, change, threshold)? };
        // How far a result overshoots its target is a matter of chance.
        if new.has_reached_a_target {
            return Some(Self { threshold: f64::INFINITY, bounds: Some((0.0, 0.0)), ..evidence });
        }
        let turned = |(low, high): (f64, f64)| if sign > 0.0 { (low, high) } else { (-high, -low) };
        let test =
            Test::of_difference(&seeds).map(|it| if sign > 0.0 { it } else { it.reversed() });
        if let [(new, base)] = seeds[..] {
            let (low, high) =
                (relative(new[0] - base[base.len() - 1]), relative(new[new.len() - 1] - base[0]));
            let test = test.filter(|_| {
                relative(new[new.len() - 1] - new[0] + base[base.len() - 1] - base[0]) != 0.0
            });
            return Some(Self { test, bounds: Some(turned((low, high))), ..evidence });
        }
        let by_seed: Vec<_> = seeds
            .iter()
            .map(|(new, base)| (median(new), median(base)))
            .map(|(new, base)| {
                if (new - base).abs() <= slack(new, base) {
                    0.0
                } else {
                    sign * (new - base) / base.abs()
                }
            })
            .collect();
        let least = threshold.max(LARGE).max(OUTLYING * median_size(by_seed.iter().copied()));
        Some(Self {
            test: test.filter(|_| by_seed.iter().any(|&it| it != 0.0)),
            regressed_seeds: seeds_where(&values, by_seed.iter().map(|&it| it > least)),
            bounds: evidence.bounds.map(turned),
            ..evidence
        })
    }

    fn bare(draws: &Pairing, change: Contrast, threshold: f64) -> Option<Self> {
        let seeds = draws.pairs();
        let (new, base) = medians(&seeds)?;
        Some(Self {
            base,
            new,
            change,
            worsening: change.value,
            test: None,
            regressed_seeds: Vec::new(),
            bounds: change.confident_interval().map(|it| (it.low, it.high)),
            drift: 0.0,
            threshold,
            seeds: seeds.len(),
            draws: seeds.iter().map(|(one, other)| one.len().min(other.len())).min()?,
        })
    }

    /// `graver` is the verdict on a change for the worse.
    pub fn verdict(&self, worse: &Family, better: &Family, graver: Verdict) -> Verdict {
        let (least, most) = self.bounds.unwrap_or((f64::NEG_INFINITY, f64::INFINITY));
        let is_worse = least > self.drift && self.test.is_none_or(|it| worse.rejects(it.worse));
        let is_better = 1.0 + most < 1.0 / (1.0 + self.drift)
            && self.test.is_none_or(|it| better.rejects(it.better));
        // The extremes of a metric that varies may overlap where its ranks leave no doubt.
        let is_worse_by_ranks = self.change.interval.is_none()
            && self.bounds.is_some()
            && self.test.is_some_and(|it| worse.rejects(it.worse));
        match self.worsening {
            _ if !self.regressed_seeds.is_empty() => graver,
            change if change > self.threshold && (is_worse || is_worse_by_ranks) => graver,
            change if change > self.threshold.max(1.0) => Verdict::Suspect,
            _ if most > self.threshold => Verdict::Unproven,
            change if change < -self.threshold && is_better => Verdict::Improved,
            _ => Verdict::Unchanged,
        }
    }

    /// What would settle an open verdict, among so many tests.
    pub fn remedy(&self, tests: usize) -> String {
        if self.drift > 0.0 && self.worsening > self.threshold {
            return "measure both in one run, for --baseline".to_owned();
        }
        // An interval narrows with the root of the draws. It must leave the threshold out if the
        // estimate is below that, and zero if it is above.
        let room = if self.worsening > self.threshold {
            self.worsening
        } else {
            self.threshold - self.worsening
        };
        let reach = self.bounds.map_or(0.0, |(least, most)| (most - least) / 2.0);
        let (now, unit) =
            if self.seeds > 1 { (self.seeds, "seeds") } else { (self.draws, "processes") };
        let needed = (now as f64 * (reach / room).powi(2).max(2.0)).max(draws_needed(tests) as f64);
        match (needed.ceil(), unit) {
            (1000.0.., _) => "it is too near the threshold, or the machine too noisy".to_owned(),
            (count, "seeds") => format!("about {count} seeds would settle it"),
            (count, _) => format!("about {count} processes would settle it"),
        }
    }

    pub fn has_several_seeds(&self) -> bool {
        self.seeds > 1
    }
}

fn medians(seeds: &[Pair]) -> Option<(f64, f64)> {
    let first = Estimate::of_metric(seeds.iter().map(|pair| pair.0))?;
    Some((first.median, Estimate::of_metric(seeds.iter().map(|pair| pair.1))?.median))
}

fn median_size(values: impl Iterator<Item = f64>) -> f64 {
    median(sort(&mut values.map(f64::abs).collect::<Vec<_>>()))
}

fn seeds_where(draws: &Pairing, holds: impl Iterator<Item = bool>) -> Vec<u32> {
    draws
        .seeds
        .iter()
        .zip(holds)
        .filter(|(_, holds)| *holds)
        .map(|((index, _), _)| *index)
        .collect()
}
