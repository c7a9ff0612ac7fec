//! The cores that a run's jobs have to themselves, and where the host sits meanwhile.

use std::sync::atomic::{AtomicU8, Ordering};

use super::platform::{self, Claim};

/// One job's cores.
pub struct Seat {
    pub cores: Vec<usize>,
    /// Those that no job of this run has.
    spare: Vec<usize>,
    /// Where the job's thread is: one of the constants below.
    position: AtomicU8,
    _claims: Vec<Claim>,
}

const ANYWHERE: u8 = 0;
const BESIDE: u8 = 1;
const ASIDE: u8 = 2;

/// Takes the cores that the fewest other runs on this machine have taken.
pub fn seats(jobs: usize, each: usize) -> Vec<Seat> {
    let mut free = platform::usable_cores();
    let mut take = || {
        let levels =
            (0..64).flat_map(|level| (0..free.len()).map(move |position| (position, level)));
        let (position, claim) = levels
            .into_iter()
            .find_map(|(position, level)| Some((position, platform::claim(free[position], level)?)))
            .unzip();
        (!free.is_empty()).then(|| (free.remove(position.unwrap_or(0)), claim))
    };
    let taken: Vec<(Vec<_>, Vec<_>)> =
        (0..jobs).map(|_| std::iter::from_fn(&mut take).take(each).unzip()).collect();
    let seat = |(cores, claims): (_, Vec<_>)| Seat {
        cores,
        spare: free.clone(),
        position: AtomicU8::new(ANYWHERE),
        _claims: claims.into_iter().flatten().collect(),
    };
    taken.into_iter().map(seat).collect()
}

impl Seat {
    /// Moves the calling thread onto the job's cores. Handing over to a worker on the same core
    /// takes a quarter of the time of waking another, and the host sleeps until the answer.
    pub fn sit_beside(&self) {
        self.take(BESIDE, &self.cores);
    }

    /// Moves it off them, if there are others, for work that falls within a timed interval.
    pub fn step_aside(&self) {
        self.take(ASIDE, &self.spare);
    }

    /// Lets the calling thread, and those that it starts, use the spare cores too.
    pub fn spread(&self) {
        self.take(ANYWHERE, &self.with_spare());
    }

    fn take(&self, position: u8, cores: &[usize]) {
        if !cores.is_empty() && self.position.swap(position, Ordering::Relaxed) != position {
            platform::move_to(cores);
        }
    }

    /// For untimed work that may use what it can get.
    pub fn with_spare(&self) -> Vec<usize> {
        [&self.cores[..], &self.spare].concat()
    }
}
