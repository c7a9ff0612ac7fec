//! The order of attempts within a comparison. Repetitions are interleaved, so that drift in the
//! machine hits every implementation alike.

/// What one implementation has to do in a comparison.
#[derive(Clone, Copy)]
pub struct Lane {
    pub configurations: usize,
    pub repetitions: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Turn {
    pub lane: usize,
    pub configuration: usize,
    pub repetition: u32,
}

/// Each round gives every configuration one attempt. It starts one lane later than the round
/// before, so that no implementation always runs in the wake of a cold start.
pub fn rounds(lanes: Vec<Lane>) -> impl Iterator<Item = Turn> + Send {
    let rounds = lanes.iter().map(|lane| lane.repetitions).max().unwrap_or(0);
    let count = lanes.len();
    let visits = (0..rounds).flat_map(move |round| {
        (0..count).map(move |step| (round, (round as usize + step) % count))
    });
    visits.flat_map(move |(repetition, lane)| {
        let due = if repetition < lanes[lane].repetitions { lanes[lane].configurations } else { 0 };
        (0..due).map(move |configuration| Turn { lane, configuration, repetition })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lanes_alternate_and_a_shorter_one_drops_out() {
        let lanes = vec![
            Lane { configurations: 2, repetitions: 2 },
            Lane { configurations: 1, repetitions: 3 },
        ];
        let order: Vec<_> =
            rounds(lanes).map(|turn| (turn.lane, turn.configuration, turn.repetition)).collect();
        assert_eq!(
            order,
            [(0, 0, 0), (0, 1, 0), (1, 0, 0), (1, 0, 1), (0, 0, 1), (0, 1, 1), (1, 0, 2)]
        );
    }
}
