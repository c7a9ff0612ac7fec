//! How the fastest stands against one rival.

use super::Contestant;
use crate::manifest::Ranking;
use crate::record::first_call_slack;
use crate::results::draws::Kind;
use crate::results::score::{loss, slack};
use crate::results::statistics::median;

/// Between two runs, the same code has been seen to drift by more than twofold.
pub const LEAD_ACROSS_RUNS: f64 = 3.0;
/// Two copies of the same code can differ by this much for good, as their paths shift their memory.
const LEAST_LEAD: f64 = 1.01;
/// First calls that take this much longer have lost, even if they are too few for an interval.
const CLEARLY_LONGER: f64 = 2.0;

/// From best to worst for the fastest.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub enum Duel {
    Unopposed,
    Faster,
    Better,
    TooClose,
    TooFew,
    DifferentRuns,
    DifferentClocks,
    NoFirstCalls,
    LeftRunning,
    SlowerAtFirst,
    Slower,
    Worse,
}

impl Duel {
    pub fn new(leader: &Contestant, rival: &Contestant, by_quality: Option<&Ranking>) -> Self {
        if rival.solved == 0 {
            return Self::Unopposed;
        }
        let mut times = rival.times_beside(leader);
        let Some(mut time) = times.ratio() else { return Self::TooFew };
        if time.confident_interval().is_none() {
            // An unsolved seed must not shield a slow rival. Leaving it out can but flatter that.
            times.seeds.retain(|(_, [theirs, _])| median(theirs).is_finite());
            time = times.ratio().unwrap_or(time);
        }
        let quality = by_quality.map_or(Self::TooClose, |ranking| quality(leader, rival, ranking));
        let lead = match quality {
            _ if !rival.has_solved_all() && rival.median_time() < leader.median_time() => {
                return Self::Slower;
            }
            Self::Worse => return Self::Worse,
            _ if times.is_from_different_runs && time.value <= LEAD_ACROSS_RUNS => {
                return Self::DifferentRuns;
            }
            _ if time.exceeds(1.0) && time.value >= LEAST_LEAD * rival.draws.first_call_surplus => {
                let gap = leader.median_time() * (time.value - 1.0);
                if rival.clock > leader.clock && gap < rival.clock.overhead() {
                    return Self::DifferentClocks;
                }
                Self::Faster
            }
            Self::Better if time.value >= 1.0 => Self::Better,
            _ if time.confident_interval().is_some() => return Self::TooClose,
            _ => return Self::TooFew,
        };
        match () {
            () if leader.left_running => Self::LeftRunning,
            () if leader.is_warmed_up => lead,
            () if !leader.draws.has_first_calls() => Self::NoFirstCalls,
            () if loss_on_first_calls(leader, rival).is_some() => Self::SlowerAtFirst,
            () => lead,
        }
    }
}

/// How many times as long the leader's first calls take, if they lose beyond noise.
pub fn loss_on_first_calls(leader: &Contestant, rival: &Contestant) -> Option<f64> {
    let kind = if rival.draws.has_first_calls() { Kind::First } else { Kind::Typical };
    let mut calls = leader.draws.beside(Kind::First, &rival.draws, kind);
    calls.seeds.iter_mut().for_each(|(_, [_, theirs])| theirs.retain(|time| time.is_finite()));
    calls.seeds.retain(|(_, [_, theirs])| !theirs.is_empty());
    let ratio = calls.ratio()?;
    let gap = leader.first_call_time_ns?.median * (1.0 - 1.0 / ratio.value);
    let has_lost = ratio.exceeds(1.0) || ratio.value > CLEARLY_LONGER;
    (has_lost && gap > first_call_slack(leader.median_time())).then_some(ratio.value)
}

/// To be worse it is enough to look it, in the table or seed by seed. To be better takes proof.
fn quality(leader: &Contestant, rival: &Contestant, ranking: &Ranking) -> Duel {
    let Some(theirs) = rival.metric else { return Duel::TooClose };
    let lead = match loss(Some(ranking), 1.0) > 0.0 {
        true => rival.metric_less(leader),
        false => leader.metric_less(rival),
    };
    let Some((ours, lead)) = leader.metric.zip(lead) else { return Duel::Worse };
    let slack = slack(ours.median, theirs.median);
    if loss(Some(ranking), ours.median - theirs.median) > slack || lead.value < -slack {
        Duel::Worse
    } else if lead.exceeds(slack) {
        Duel::Better
    } else {
        Duel::TooClose
    }
}
