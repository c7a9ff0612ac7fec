//! The cores that a run's jobs have to themselves, and where the host sits meanwhile.

use std::sync::atomic::{AtomicU8, Ordering};

use super::platform::{self, Claim};

/// One job's cores.
pub struct Seat {
    pub cores: Vec<usize>,
    /// The job's part of the memory that the run may use.
    pub memory_bytes: Option<u64>,
    /// Those that no job of this run has.
    spare: Vec<usize>,
    /// Where the job's thread is: one of the constants below.
    position: AtomicU8,
    _claims: Vec<Claim>,
}

const ANYWHERE: u8 = 0;
const BESIDE: u8 = 1;
const ASIDE: u8 = 2;

/// Takes the fastest kinds of core that go round, so that all jobs have the same kinds in the same
/// order. Within a kind, it takes those that the fewest other runs on this machine have taken.
pub fn seats(jobs: usize, each: usize) -> Vec<Seat> {
    let (mut taken, mut free) = (Vec::new(), Vec::new());
    taken.resize_with(jobs, || (Vec::new(), Vec::new()));
    for mut kind in platform::cores_by_kind() {
        let share = kind.len() / jobs;
        for (cores, claims) in &mut taken {
            for _ in 0..share.min(each - cores.len()) {
                let mut places =
                    (0..64).flat_map(|level| (0..kind.len()).map(move |at| (at, level)));
                let (position, claim) = places
                    .find_map(|(at, level)| Some((at, platform::claim(kind[at], level)?)))
                    .unzip();
                cores.push(kind.remove(position.unwrap_or(0)));
                claims.push(claim);
            }
        }
        free.append(&mut kind);
    }
    let memory_bytes = platform::memory_allowance().map(|bytes| bytes / jobs as u64);
    let seat = |(cores, claims): (_, Vec<_>)| Seat {
        cores,
        memory_bytes,
        spare: free.clone(),
        position: AtomicU8::new(ANYWHERE),
        _claims: claims.into_iter().flatten().collect(),
    };
    taken.into_iter().map(seat).collect()
}

impl Seat {
    /// The most cores that each of so many jobs can have, with the same kinds for all.
    pub fn most_cores(jobs: usize) -> usize {
        // This count heeds both the affinity mask and a control group's CPU quota.
        let share = std::thread::available_parallelism().map_or(1, usize::from) / jobs;
        let of_each_kind = platform::cores_by_kind().into_iter().map(|kind| kind.len() / jobs);
        of_each_kind.reduce(|sum, count| sum + count).map_or(share, |alike| alike.min(share))
    }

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
