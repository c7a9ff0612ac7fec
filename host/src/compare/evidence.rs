//! How much a time or a metric has changed, and how surely.

use serde::Serialize;

use super::{Side, Verdict};
use crate::results::score::{loss, slack};
use crate::results::statistics::{Contrast, Estimate, Family, Pair, Test, median, spelled};

#[derive(Serialize)]
pub struct Evidence {
    pub base: f64,
    pub new: f64,
    /// As a part of the base: 0.2 is 20% more.
    pub change: Contrast,
    /// The change, turned so that more is worse.
    #[serde(serialize_with = "spelled")]
    pub worsening: f64,
    /// None where it needs none, or is not judged.
    pub test: Option<Test>,
    #[serde(skip)]
    is_judged: bool,
    /// The least that any seed has worsened, where seeds are the draws.
    #[serde(skip)]
    least_worsening: Option<f64>,
}

impl Evidence {
    pub fn of_time(base: &Side, new: &Side) -> Option<Self> {
        let seeds = new.paired(base, |seed| &seed.times);
        let (new, base) = medians(&seeds)?;
        let change = Contrast::ratio(&seeds)?.map(|ratio| ratio - 1.0);
        let (worsening, test) = (change.value, Some(Test::by_ranks(&seeds)));
        Some(Self { base, new, change, worsening, test, is_judged: true, least_worsening: None })
    }

    pub fn of_metric(base: &Side, new: &Side) -> Option<Self> {
        let ranking = new.ranking.as_ref()?;
        base.ranking.as_ref().filter(|it| it.metric == ranking.metric)?;
        // How far a result overshoots its target is a matter of chance.
        let is_judged = !new.has_reached_a_target;
        let seeds = new.paired(base, |seed| &seed.metric);
        let (new, base) = medians(&seeds)?;
        let relative = |it: f64| if it.abs() <= slack(base) { 0.0 } else { it / base.abs() };
        let change = Contrast::difference(&seeds)?.map(relative);
        let sign = loss(Some(ranking), 1.0);
        let by_seed: Vec<_> =
            seeds.iter().map(|(new, base)| sign * (median(new) - median(base))).collect();
        let is_constant = |values: &[f64]| relative(values[values.len() - 1] - values[0]) == 0.0;
        let (test, least_worsening) = match seeds[..] {
            _ if !is_judged || by_seed.iter().all(|&it| relative(it) == 0.0) => (None, None),
            [(new, base)] if is_constant(new) && is_constant(base) => (None, None),
            [(new, base)] => {
                let pair = if sign > 0.0 { (new, base) } else { (base, new) };
                (Some(Test::by_ranks(&[pair])), None)
            }
            _ => (
                Some(Test::by_differences(&by_seed)),
                by_seed.iter().copied().reduce(f64::min).map(relative),
            ),
        };
        Some(Self {
            base,
            new,
            change,
            worsening: sign * change.value,
            test,
            is_judged,
            least_worsening,
        })
    }

    /// `graver` is the verdict on a change for the worse.
    pub fn verdict(
        &self,
        worse: &Family,
        better: &Family,
        threshold: f64,
        graver: Verdict,
    ) -> Verdict {
        let is_worse = self.test.is_none_or(|test| worse.rejects(test.worse));
        let is_better = self.test.is_none_or(|test| better.rejects(test.better));
        let is_too_few = self.test.is_some_and(|test| !worse.could_reject(test.least))
            && self.least_worsening.is_none_or(|least| least > threshold);
        match self.worsening {
            _ if !self.is_judged => Verdict::Unchanged,
            change if change > threshold && is_worse => graver,
            _ if is_too_few => Verdict::TooFew,
            change if change > threshold => Verdict::Unproven,
            change if change < -threshold && is_better => Verdict::Improved,
            _ => Verdict::Unchanged,
        }
    }
}

fn medians(seeds: &[Pair]) -> Option<(f64, f64)> {
    let first = Estimate::of_metric(seeds.iter().map(|pair| pair.0))?;
    Some((first.median, Estimate::of_metric(seeds.iter().map(|pair| pair.1))?.median))
}
