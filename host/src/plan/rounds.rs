//! The order of attempts. The repetitions are divided among passes, each of which gets new
//! processes. Within a pass they are interleaved, so that drift in the machine hits all alike.

use std::ops::Range;

use crate::record::identity;

/// More repetitions than this share processes.
const MOST_PASSES: u32 = 10;

pub fn passes(repetitions: u32) -> u32 {
    repetitions.min(MOST_PASSES)
}

/// Which of so many repetitions fall in a pass.
pub fn repetitions_in(pass: u32, repetitions: u32) -> Range<u32> {
    let passes = passes(repetitions);
    let start = |pass: u32| {
        (u64::from(pass.min(passes)) * u64::from(repetitions)).div_ceil(passes.into()) as u32
    };
    start(pass)..start(pass + 1)
}

/// The order in which one process serves so many configurations. They take turns to come first,
/// where a process is coldest, and after the first pass the others are shuffled.
pub fn configuration_order(pass: u32, count: usize) -> Vec<usize> {
    let mut order: Vec<_> = (0..count).collect();
    if pass > 0 && count > 1 {
        let lead = pass as usize % count;
        order.sort_by_cached_key(|&at| (at != lead, identity(&(pass, at))));
    }
    order
}

/// One implementation's attempts in one pass over one comparison.
pub struct Lane<T> {
    pub attempts: Vec<T>,
    /// How many of them it makes in each round.
    pub per_round: usize,
}

/// Each round starts one lane later than the one before, so that no implementation always runs
/// in the wake of a cold start. `earlier_rounds` are those of the earlier passes.
pub fn interleave<T>(lanes: Vec<Lane<T>>, earlier_rounds: usize) -> Vec<T> {
    let total = lanes.iter().map(|lane| lane.attempts.len()).sum();
    let mut lanes: Vec<_> =
        lanes.into_iter().map(|lane| (lane.attempts.into_iter(), lane.per_round.max(1))).collect();
    let (mut order, mut round, count) = (Vec::with_capacity(total), earlier_rounds, lanes.len());
    while order.len() < total {
        for step in 0..count {
            let (attempts, per_round) = &mut lanes[(round + step) % count];
            order.extend(attempts.take(*per_round));
        }
        round += 1;
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lanes_alternate_and_a_shorter_one_drops_out() {
        let lanes = || {
            vec![
                Lane { attempts: "abcd".chars().collect(), per_round: 2 },
                Lane { attempts: "123".chars().collect(), per_round: 1 },
            ]
        };
        assert_eq!(String::from_iter(interleave(lanes(), 0)), "ab12cd3");
        assert_eq!(String::from_iter(interleave(lanes(), 1)), "1abcd23");
    }

    #[test]
    fn each_repetition_is_in_one_pass_and_up_to_ten_have_their_own() {
        for repetitions in (1..40).chain([5000]) {
            let blocks: Vec<_> = (0..12).map(|pass| repetitions_in(pass, repetitions)).collect();
            assert!(blocks.iter().cloned().flatten().eq(0..repetitions));
            let used = blocks.iter().filter(|block| !block.is_empty()).count();
            assert_eq!(used as u32, repetitions.min(10));
        }
    }

    #[test]
    fn configurations_take_turns_to_come_first() {
        let leads: Vec<_> = (0..4).map(|pass| configuration_order(pass, 3)[0]).collect();
        assert_eq!(leads, [0, 1, 2, 0]);
        let mut order = configuration_order(1, 50);
        assert!(!order[1..].is_sorted());
        order.sort();
        assert!(order.into_iter().eq(0..50));
    }
}
