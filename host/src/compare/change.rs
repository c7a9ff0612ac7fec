//! What became of one configuration.

use serde::Serialize;

use super::evidence::Evidence;
use super::side::{Configuration, vary};
use super::{Match, Side};
use crate::results::Counts;
use crate::results::statistics::{Family, Test};

#[derive(Serialize)]
pub struct Change {
    #[serde(flatten)]
    pub configuration: Configuration,
    pub verdict: Verdict,
    pub reason: Option<String>,
    pub base_counts: Option<Counts>,
    pub new_counts: Option<Counts>,
    /// In nanoseconds, of the solved attempts.
    pub time: Option<Evidence>,
    pub metric_name: Option<String>,
    pub metric: Option<Evidence>,
}

/// From the gravest down.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    /// Fewer of its attempts are valid, or solved.
    Broken,
    Slower,
    /// In its metric.
    Worse,
    Missing,
    Incomparable,
    #[strum(to_string = "too few to decide")]
    TooFew,
    /// It looks worse by more than the threshold, but so might noise.
    #[strum(to_string = "worse but within noise")]
    Unproven,
    /// On both sides.
    Unsolved,
    Improved,
    Added,
    Unchanged,
}

impl Verdict {
    pub fn fails(self) -> bool {
        self <= Self::TooFew
    }

    /// Whether it passes without showing that all is well.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Unproven | Self::Unsolved)
    }
}

impl Change {
    /// With the verdict that needs no statistics.
    pub(super) fn new(sides: &Match) -> Self {
        let bare = |side: &Side, verdict| Self {
            configuration: side.configuration.clone(),
            verdict,
            reason: None,
            base_counts: None,
            new_counts: None,
            time: None,
            metric_name: side.ranking.as_ref().map(|ranking| ranking.metric.clone()),
            metric: None,
        };
        match *sides {
            Match::OnlyBase(base) => {
                Self { base_counts: Some(base.counts), ..bare(base, Verdict::Missing) }
            }
            Match::OnlyNew(new) => Self {
                new_counts: Some(new.counts),
                reason: shortfall(new),
                ..bare(new, Verdict::Added)
            },
            Match::Ambiguous(new) => Self {
                new_counts: Some(new.counts),
                reason: Some("give --baseline one variant, as the table names it".to_owned()),
                ..bare(new, Verdict::Incomparable)
            },
            Match::Both(base, new) => {
                let mixture = mixture(base, new);
                let (verdict, reason) = standing(base, new, mixture);
                Self {
                    reason,
                    base_counts: Some(base.counts),
                    new_counts: Some(new.counts),
                    time: Evidence::of_time(base, new).filter(|_| mixture.is_none()),
                    metric: Evidence::of_metric(base, new).filter(|_| mixture.is_none()),
                    ..bare(new, verdict)
                }
            }
        }
    }

    pub(super) fn tests(&self) -> impl Iterator<Item = Test> {
        [&self.time, &self.metric].into_iter().filter_map(|evidence| evidence.as_ref()?.test)
    }

    pub(super) fn judge(&mut self, worse: &Family, better: &Family, threshold: f64) {
        for (evidence, graver) in [(&self.time, Verdict::Slower), (&self.metric, Verdict::Worse)] {
            if let Some(evidence) = evidence {
                self.verdict = self.verdict.min(evidence.verdict(worse, better, threshold, graver));
            }
        }
    }
}

fn standing(base: &Side, new: &Side, mixture: Option<&str>) -> (Verdict, Option<String>) {
    let trend = |count: fn(&Side) -> u64| {
        (count(new) * base.counts.ranked()).cmp(&(count(base) * new.counts.ranked()))
    };
    let (valid, solved) = (trend(|side| side.counts.ok), trend(|side| side.solved));
    let verdict = match mixture {
        _ if valid.is_lt() || solved.is_lt() => Verdict::Broken,
        Some(mixture) => return (Verdict::Incomparable, Some(mixture.to_owned())),
        None if solved.is_gt() => Verdict::Improved,
        None if new.solved == 0 => Verdict::Unsolved,
        None => Verdict::Unchanged,
    };
    let before = shortfall(base).map(|words| format!("base: {words}"));
    let words: Vec<_> = [shortfall(new), before].into_iter().flatten().collect();
    (verdict, (!words.is_empty()).then(|| words.join("; ")))
}

fn mixture(base: &Side, new: &Side) -> Option<&'static str> {
    let seeds = || base.shared_seeds(new);
    let mixtures = [
        (new.was_let_down && new.counts.ok == 0, "the dataset or the evaluator failed"),
        (vary(&base.machines, &new.machines), "another kind of machine"),
        (vary(&base.timings, &new.timings), "another `timing`"),
        (seeds().any(|(base, new)| vary(&base.datasets, &new.datasets)), "other dataset contents"),
        (
            base.solved.min(new.solved) > 0 && base.paired(new, |it| &it.times).is_empty(),
            "no seed solved by both",
        ),
    ];
    mixtures.into_iter().find_map(|(applies, mixture)| applies.then_some(mixture))
}

/// Its attempts in words, unless all were solved.
fn shortfall(side: &Side) -> Option<String> {
    let mut words = Counts { ok: side.solved, ..side.counts }.in_words();
    let short = side.counts.ok - side.solved;
    words.extend((short > 0).then(|| format!("{short} unsolved")));
    (side.solved < side.counts.ranked()).then(|| words.join(", "))
}
