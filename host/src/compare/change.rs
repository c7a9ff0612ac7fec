//! What became of one configuration.

use serde::Serialize;

use super::configuration::Configuration;
use super::evidence::Evidence;
use super::side::vary;
use super::{Match, Side};
use crate::results::Counts;
use crate::results::draws::Kind;
use crate::results::statistics::{Family, Test};

#[derive(Serialize)]
pub struct Change {
    #[serde(flatten)]
    pub configuration: Configuration,
    pub verdict: Verdict,
    pub reason: Option<String>,
    pub base_counts: Option<Counts>,
    pub new_counts: Option<Counts>,
    /// In nanoseconds, of the solved attempts: of later calls where there are any.
    pub time: Option<Evidence>,
    pub first_call_time: Option<Evidence>,
    /// Whether first calls differ from later ones on either side.
    pub first_calls_differ: bool,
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
    /// As `Unproven`, but it looks more than twice as bad.
    #[strum(to_string = "over twofold but unproven")]
    Suspect,
    /// A regression is neither shown nor ruled out.
    #[strum(to_string = "cannot tell")]
    Unproven,
    /// On both sides.
    Unsolved,
    Improved,
    Added,
    Unchanged,
}

impl Verdict {
    pub fn fails(self) -> bool {
        self <= Self::Suspect
    }

    /// Whether it passes without showing that all is well.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Unproven | Self::Unsolved)
    }
}

impl Change {
    /// With the verdict that needs no statistics.
    pub(super) fn new(sides: &Match, threshold: f64, is_apart: bool) -> Self {
        let bare = |side: &Side, verdict| Self {
            configuration: side.configuration.clone(),
            verdict,
            reason: None,
            base_counts: None,
            new_counts: None,
            time: None,
            first_call_time: None,
            first_calls_differ: false,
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
                let time = |kind| {
                    Evidence::of_time(base, new, kind, threshold, is_apart)
                        .filter(|_| mixture.is_none())
                };
                let has_both_kinds = base.times.has_both_kinds || new.times.has_both_kinds;
                Self {
                    reason,
                    base_counts: Some(base.counts),
                    new_counts: Some(new.counts),
                    time: time(Kind::Typical),
                    first_call_time: time(Kind::First).filter(|_| has_both_kinds),
                    first_calls_differ: base.times.kinds_differ || new.times.kinds_differ,
                    metric: Evidence::of_metric(base, new, threshold).filter(|_| mixture.is_none()),
                    ..bare(new, verdict)
                }
            }
        }
    }

    pub(super) fn tests(&self) -> impl Iterator<Item = Test> {
        let all = [&self.time, &self.first_call_time, &self.metric];
        all.into_iter().filter_map(|evidence| evidence.as_ref()?.test)
    }

    pub(super) fn judge<'a>(&'a mut self, worse: &Family, better: &Family) {
        let judged = |evidence: &'a Option<Evidence>, graver, note: Option<&str>| {
            let evidence = evidence.as_ref()?;
            Some((evidence.verdict(worse, better, graver), evidence, note.map(str::to_owned)))
        };
        let verdicts = [
            judged(&self.time, Verdict::Slower, None),
            // Where the kinds are alike, the more precise later calls speak for both.
            judged(&self.first_call_time, Verdict::Slower, Some("on first calls"))
                .filter(|(verdict, ..)| self.first_calls_differ || verdict.fails()),
            judged(&self.metric, Verdict::Worse, Some("in the metric")),
        ];
        let gravest = verdicts.into_iter().flatten().min_by_key(|(verdict, ..)| *verdict);
        let Some((verdict, evidence, note)) = gravest.filter(|it| it.0 < self.verdict) else {
            return;
        };
        let mut words = Vec::from_iter(note.filter(|_| verdict != Verdict::Worse));
        if evidence.has_several_seeds() && !evidence.regressed_seeds.is_empty() {
            let seeds: Vec<_> = evidence.regressed_seeds.iter().map(u32::to_string).collect();
            words.push(format!("at seed_index {}", seeds.join(", ")));
        }
        if matches!(verdict, Verdict::Suspect | Verdict::Unproven) {
            words.push(evidence.remedy(worse.size));
        }
        words.extend(self.reason.take());
        (self.verdict, self.reason) = (verdict, (!words.is_empty()).then(|| words.join("; ")));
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
    let mut datasets =
        base.datasets.iter().filter_map(|(seed, it)| Some((it, new.datasets.get(seed)?)));
    let shares_no_seed =
        new.times.beside(Kind::Typical, &base.times, Kind::Typical).seeds.is_empty();
    let mixtures = [
        (new.was_let_down && new.counts.ok == 0, "the dataset or the evaluator failed"),
        (new.left_running && !base.left_running, "it now leaves processes running"),
        (vary(&base.machines, &new.machines), "another kind of machine"),
        (vary(&base.timings, &new.timings), "another `timing`"),
        (datasets.any(|(base, new)| vary(base, new)), "other dataset contents"),
        (base.solved.min(new.solved) > 0 && shares_no_seed, "no seed solved by both"),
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
