//! Which is better, or why that cannot be said.

use serde::Serialize;

use super::Contestant;
use super::duel::{Duel, LEAD_ACROSS_RUNS, loss_on_first_calls};
use crate::manifest::Ranking;
use crate::results::figures;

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
    /// The fastest is not the best in its metric or on first calls, or does not always solve the problem.
    TradeOff,
    /// None solved every attempt.
    Unsolved,
    /// There is nothing to compare it with.
    Alone,
    /// The figures come from unlike machines, datasets, contracts or clocks.
    Incomparable,
}

impl Conclusion {
    /// Of a field in its final order, with the position of the fastest.
    pub(super) fn new(
        field: &[Contestant],
        fastest: Option<usize>,
        by_quality: Option<&Ranking>,
        has_target: bool,
    ) -> Self {
        let field = &field[..field.partition_point(|one| one.counts.ranked() > 0)];
        let mut conclusion = match fastest {
            Some(position) => Self::led_by(field, position, by_quality, has_target),
            None => Self::unsolved(field),
        };
        conclusion.sentence += &single_draws(field);
        conclusion
    }

    fn led_by(
        field: &[Contestant],
        position: usize,
        by_quality: Option<&Ranking>,
        has_target: bool,
    ) -> Self {
        let (leader, name) = (&field[position], field[position].label());
        let rivals = field.iter().enumerate().filter(|(at, _)| *at != position);
        let hardest = rivals
            .map(|(_, rival)| (Duel::new(leader, rival, by_quality), rival))
            .min_by(|(a, one), (b, other)| match (a, b) {
                (Duel::Worse, Duel::Worse) => std::cmp::Ordering::Equal,
                _ => b.cmp(a).then(one.median_time().total_cmp(&other.median_time())),
            });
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
            Duel::TooFew if [leader, rival].iter().any(|it| lacks_setups(it)) => (
                Kind::Undecided,
                format!(
                    "No winner: there are too few processes to tell {name} from {other}. Each needs a set-up, so raise `time_budget`."
                ),
            ),
            Duel::TooFew => (
                Kind::Undecided,
                format!(
                    "No winner: there are too few processes or seeds to tell {name} from {other}."
                ),
            ),
            Duel::DifferentRuns => (
                Kind::Undecided,
                format!(
                    "No winner: {name} and {other} were measured in different runs, between which only a lead beyond {LEAD_ACROSS_RUNS}× counts. Measure both in one run."
                ),
            ),
            Duel::DifferentClocks => (
                Kind::Undecided,
                format!(
                    "No winner: {name} leads by mere microseconds, and the calls of {other} cannot be timed as finely. Give each call more work."
                ),
            ),
            Duel::NoFirstCalls => (
                Kind::Undecided,
                format!(
                    "No winner: {name} is fastest on later calls, which may come from a cache, and it has no first calls. Set `warmup` to count later calls only."
                ),
            ),
            Duel::LeftRunning => (
                Kind::Undecided,
                format!(
                    "No winner: {name} exits soonest, but leaves processes running, whose work is not in its time."
                ),
            ),
            Duel::SlowerAtFirst => (
                Kind::TradeOff,
                format!(
                    "No winner: {name} is fastest on later calls, but its first calls take {} as long as those of {other}. `warmup = 1` counts later calls only, and `reuse_workers = false` first calls.",
                    figures::ratio(loss_on_first_calls(leader, rival).unwrap_or(1.0))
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

/// Says so if the set-up of some configuration kept all its attempts in one process.
fn single_draws(field: &[Contestant]) -> String {
    let is_single = |one: &&Contestant| {
        one.shares_setups
            && one.solved > 1
            && (one.processes == 1 || one.draws.seeds_share_a_process)
    };
    let mut found = field.iter().filter(is_single);
    let Some(first) = found.next() else { return String::new() };
    let who = match found.count() {
        0 => format!("{} is", first.label()),
        more => format!("{} and {more} more are each", first.label()),
    };
    format!(" {who} one draw, as a set-up for each further process did not fit `time_budget`.")
}

fn lacks_setups(one: &Contestant) -> bool {
    one.shares_setups && one.processes < one.solved.min(4) as usize
}

fn share(contestant: &Contestant) -> String {
    format!("{} of {}", contestant.solved, contestant.counts.ranked())
}
