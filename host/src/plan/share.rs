//! A part of the plan's attempts, for one shard or one task of a cluster.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// For each series by its position in the plan, repetitions in rising order.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Share(BTreeMap<i64, Vec<u32>>);

/// The attempts of one comparison, each as its series' position and its repetition.
pub type Work = Vec<(i64, u32)>;

impl Share {
    /// Deals `work` out to at most `count` shares, none of them empty. Implementations that are
    /// compared stay together if they can: by whole comparisons, or failing that by whole rounds.
    pub fn deal(mut work: Vec<Work>, count: usize) -> Vec<Self> {
        work.iter_mut().for_each(|attempts| {
            attempts.sort_by_key(|&(position, repetition)| (repetition, position))
        });
        let comparisons: Vec<&[_]> =
            work.iter().map(Vec::as_slice).filter(|attempts| !attempts.is_empty()).collect();
        let rounds = || {
            comparisons.iter().flat_map(|attempts| attempts.chunk_by(|one, other| one.1 == other.1))
        };
        let units: Vec<&[_]> = match () {
            () if comparisons.len() >= count => comparisons.clone(),
            () if rounds().count() >= count => rounds().collect(),
            () => rounds().flat_map(|round| round.chunks(1)).collect(),
        };
        let mut shares = vec![Self::default(); count.min(units.len())];
        for (turn, unit) in units.into_iter().enumerate() {
            unit.iter().for_each(|&(position, repetition)| {
                shares[turn % count].0.entry(position).or_default().push(repetition)
            });
        }
        shares
    }

    pub fn holds(&self, position: i64, repetition: u32) -> bool {
        self.0
            .get(&position)
            .is_some_and(|repetitions| repetitions.binary_search(&repetition).is_ok())
    }

    /// Its attempts among the series at these positions.
    pub fn count(&self, positions: impl std::ops::RangeBounds<i64>) -> u64 {
        self.0.range(positions).map(|(_, repetitions)| repetitions.len() as u64).sum()
    }
}

/// `--shard I/N`
#[derive(Clone, Copy)]
pub struct Shard {
    number: usize,
    of: usize,
}

impl Shard {
    pub fn of(self, work: Vec<Work>) -> Share {
        Share::deal(work, self.of).into_iter().nth(self.number - 1).unwrap_or_default()
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = text.split_once('/').and_then(|(number, of)| {
            Some(Self { number: number.parse().ok()?, of: of.parse().ok()? })
        });
        shard
            .filter(|shard| (1..=shard.of).contains(&shard.number))
            .ok_or("expected I/N with I from 1 to N, such as 2/5")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two comparisons of two implementations with three repetitions.
    fn work() -> Vec<Work> {
        [0, 2]
            .map(|first| {
                (first..first + 2)
                    .flat_map(|position| (0..3).map(move |repetition| (position, repetition)))
                    .collect()
            })
            .to_vec()
    }

    #[test]
    fn every_attempt_is_in_exactly_one_share() {
        for count in 1..20 {
            let shares = Share::deal(work(), count);
            assert_eq!(shares.len(), count.min(12));
            for (position, repetition) in work().concat() {
                assert_eq!(
                    shares.iter().filter(|share| share.holds(position, repetition)).count(),
                    1
                );
            }
        }
    }

    #[test]
    fn rivals_stay_together_while_there_are_rounds_enough() {
        for share in (1..=6).flat_map(|count| Share::deal(work(), count)) {
            assert_eq!((share.0.get(&0), share.0.get(&2)), (share.0.get(&1), share.0.get(&3)));
        }
        assert_eq!(Share::deal(work(), 2)[0].count(0..2), 6);
    }
}
