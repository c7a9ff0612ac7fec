//! The order of attempts within a comparison. Repetitions are interleaved, so that drift in the
//! machine hits every implementation alike.

/// What one implementation has to do in a comparison.
pub struct Lane {
    /// The positions of its configurations. It finishes each group before it starts the next.
    pub groups: Vec<Vec<usize>>,
    pub repetitions: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Turn {
    pub lane: usize,
    pub configuration: usize,
    pub repetition: u32,
}

/// In each round, a lane has as many attempts as configurations. A round starts one lane later
/// than the one before, so that no implementation always runs in the wake of a cold start.
pub fn rounds(lanes: Vec<Lane>) -> impl Iterator<Item = Turn> + Send {
    let (rounds, count) =
        (lanes.iter().map(|lane| lane.repetitions as usize).max().unwrap_or(0), lanes.len());
    let sizes: Vec<usize> =
        lanes.iter().map(|lane| lane.groups.iter().map(Vec::len).sum()).collect();
    let mut turns: Vec<_> =
        lanes.into_iter().enumerate().map(|(position, lane)| turns(position, lane)).collect();
    let visits =
        (0..rounds).flat_map(move |round| (0..count).map(move |step| (round + step) % count));
    visits
        .flat_map(move |lane| std::iter::repeat_n(lane, sizes[lane]))
        .filter_map(move |lane| turns[lane].next())
}

fn turns(lane: usize, Lane { groups, repetitions }: Lane) -> impl Iterator<Item = Turn> + Send {
    groups.into_iter().flat_map(move |group| {
        (0..group.len() * repetitions as usize).map(move |turn| Turn {
            lane,
            configuration: group[turn % group.len()],
            repetition: (turn / group.len()) as u32,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(lanes: Vec<Lane>) -> Vec<(usize, usize, u32)> {
        rounds(lanes).map(|turn| (turn.lane, turn.configuration, turn.repetition)).collect()
    }

    #[test]
    fn lanes_alternate_and_a_shorter_one_drops_out() {
        let lanes = vec![
            Lane { groups: vec![vec![0, 1]], repetitions: 2 },
            Lane { groups: vec![vec![0]], repetitions: 3 },
        ];
        assert_eq!(
            order(lanes),
            [(0, 0, 0), (0, 1, 0), (1, 0, 0), (1, 0, 1), (0, 0, 1), (0, 1, 1), (1, 0, 2)]
        );
    }

    #[test]
    fn a_group_is_finished_before_the_next_and_still_interleaves_with_other_lanes() {
        let lanes = vec![
            Lane { groups: vec![vec![1], vec![0]], repetitions: 2 },
            Lane { groups: vec![vec![0]], repetitions: 2 },
        ];
        assert_eq!(
            order(lanes),
            [(0, 1, 0), (0, 1, 1), (1, 0, 0), (1, 0, 1), (0, 0, 0), (0, 0, 1)]
        );
    }
}
