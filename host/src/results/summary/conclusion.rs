//! Which is better, or why that cannot be said.

use serde::Serialize;

use super::{Contestant, standings};
use crate::manifest::Ranking;
use crate::results::figures;
use crate::results::score::{loss, slack};
use crate::results::statistics::Contrast;

#[derive(Serialize)]
pub struct Conclusion {
    pub kind: Kind,
    /// With its parameters, as in the table.
    pub winner: Option<String>,
    pub sentence: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Winner,
    /// The data cannot tell the best apart.
    Undecided,
    /// The fastest is not the best in its metric, or does not always solve the problem.
    TradeOff,
    /// None solved every attempt.
    Unsolved,
    /// There is nothing to compare it with.
    Alone,
    /// The figures come from unlike machines, datasets, contracts or clocks.
    Incomparable,
}

/// How the fastest stands against one rival, from best to worst.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
enum Duel {
    Unopposed,
    Faster,
    Better,
    TooClose,
    TooFew,
    Slower,
    Worse,
}

impl Conclusion {
    /// Of a field in its final order.
    pub(super) fn new(
        field: &[Contestant],
        by_quality: Option<&Ranking>,
        has_target: bool,
    ) -> Self {
        let field = &field[..field.partition_point(|one| one.counts.ranked() > 0)];
        let Some(position) = standings::fastest(field) else { return Self::unsolved(field) };
        let (leader, name) = (&field[position], field[position].label());
        let rivals = field.iter().enumerate().filter(|(at, _)| *at != position);
        let hardest = rivals.map(|(_, rival)| (duel(leader, rival, by_quality), rival)).min_by(
            |(a, one), (b, other)| match (a, b) {
                (Duel::Worse, Duel::Worse) => std::cmp::Ordering::Equal,
                _ => b.cmp(a).then(one.median_time().total_cmp(&other.median_time())),
            },
        );
        let Some((outcome, rival)) = hardest else {
            return Self::without_winner(
                Kind::Alone,
                format!("{name} has nothing to be compared with."),
            );
        };
        let (other, metric) = (rival.label(), by_quality.map_or("", |ranking| &ranking.metric));
        let (kind, sentence) = match outcome {
            Duel::Unopposed if has_target => {
                (Kind::Winner, format!("Only {name} reaches the target."))
            }
            Duel::Unopposed => (Kind::Winner, format!("Only {name} solves the problem.")),
            Duel::Faster => {
                let goal = if has_target { " to the target" } else { "" };
                let lead = match rival.ratio {
                    Some(ratio) => format!("; {other} takes {} as long", figures::ratio(ratio)),
                    None => format!("; {other} solved {}", share(rival)),
                };
                let quality =
                    by_quality.map_or(String::new(), |_| format!(", and its {metric} is no worse"));
                (Kind::Winner, format!("{name} is fastest{goal}{quality}{lead}."))
            }
            Duel::Better => (
                Kind::Winner,
                format!("{name} is no slower than {other}, and its {metric} is better."),
            ),
            Duel::TooClose | Duel::TooFew if !rival.has_solved_all() => (
                Kind::Undecided,
                format!(
                    "No winner: {name} is not clearly faster than {other}, which solved {}.",
                    share(rival)
                ),
            ),
            Duel::TooClose => (
                Kind::Undecided,
                format!("No winner: the times of {name} and {other} are too close to tell apart."),
            ),
            Duel::TooFew => (
                Kind::Undecided,
                format!(
                    "No winner: there are too few repetitions or seeds to tell {name} from {other}."
                ),
            ),
            Duel::Slower => (
                Kind::TradeOff,
                format!(
                    "No winner: {name} solved every attempt; {other} is faster, but solved {}.",
                    share(rival)
                ),
            ),
            Duel::Worse => (
                Kind::TradeOff,
                format!("No winner: {name} is fastest, but {other} has a better {metric}."),
            ),
        };
        Self { kind, winner: (kind == Kind::Winner).then(|| name.to_string()), sentence }
    }

    pub(super) fn incomparable(mixtures: &[&str]) -> Self {
        let sentence = format!("No ranking: these results mix {}.", mixtures.join(" and "));
        Self::without_winner(Kind::Incomparable, sentence)
    }

    fn unsolved(field: &[Contestant]) -> Self {
        let sentence = match field.first() {
            None => "No implementation applies.".to_owned(),
            Some(best) if best.solved == 0 => {
                "No winner: no attempt solved the problem.".to_owned()
            }
            Some(best) => format!(
                "No winner: none solved every attempt; {} solved {}.",
                best.label(),
                share(best)
            ),
        };
        Self::without_winner(Kind::Unsolved, sentence)
    }

    fn without_winner(kind: Kind, sentence: String) -> Self {
        Self { kind, winner: None, sentence }
    }
}

fn duel(leader: &Contestant, rival: &Contestant, by_quality: Option<&Ranking>) -> Duel {
    if rival.solved == 0 {
        return Duel::Unopposed;
    }
    let time = match rival.ratio {
        Some(value) => Some(Contrast { value, interval: rival.ratio_interval }),
        None => rival.time_over(leader),
    };
    let Some(time) = time else { return Duel::TooFew };
    // An unsolved seed voids Student's interval, which must not shield a slow rival.
    let time = match time.is_confident() {
        true => time,
        false => rival.time_where_solved_over(leader).unwrap_or(time),
    };
    let quality = by_quality.map_or(Duel::TooClose, |ranking| quality(leader, rival, ranking));
    match quality {
        _ if rival.median_time() < leader.median_time() => Duel::Slower,
        Duel::Worse => Duel::Worse,
        _ if time.exceeds(1.0) => Duel::Faster,
        Duel::Better if time.value >= 1.0 => Duel::Better,
        _ if time.is_confident() => Duel::TooClose,
        _ => Duel::TooFew,
    }
}

/// To be worse it is enough to look it, in the table or seed by seed. To be better takes proof.
fn quality(leader: &Contestant, rival: &Contestant, ranking: &Ranking) -> Duel {
    let Some(theirs) = rival.metric else { return Duel::TooClose };
    let lead = match loss(Some(ranking), 1.0) > 0.0 {
        true => rival.metric_less(leader),
        false => leader.metric_less(rival),
    };
    let Some((ours, lead)) = leader.metric.zip(lead) else { return Duel::Worse };
    let slack = slack(theirs.median);
    if loss(Some(ranking), ours.median - theirs.median) > slack || lead.value < -slack {
        Duel::Worse
    } else if lead.exceeds(slack) {
        Duel::Better
    } else {
        Duel::TooClose
    }
}

fn share(contestant: &Contestant) -> String {
    format!("{} of {}", contestant.solved, contestant.counts.ranked())
}
