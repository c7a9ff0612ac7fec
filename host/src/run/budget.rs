//! The time that a run may spend beyond its planned attempts: on repeating shared set-ups in
//! further processes, and on further rounds.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

pub struct TimeBudget {
    unreserved: Mutex<Duration>,
    further_rounds_began: OnceLock<Instant>,
}

impl TimeBudget {
    pub fn new(whole: Duration) -> Self {
        Self { unreserved: Mutex::new(whole), further_rounds_began: OnceLock::new() }
    }

    /// Gives whether so much was left.
    pub fn reserve(&self, time: Duration) -> bool {
        let mut unreserved = self.unreserved();
        unreserved.checked_sub(time).map(|left| *unreserved = left).is_some()
    }

    /// All time counts from the first call on.
    pub fn left_for_further_rounds(&self) -> Duration {
        let began = self.further_rounds_began.get_or_init(Instant::now);
        self.unreserved().saturating_sub(began.elapsed())
    }

    fn unreserved(&self) -> MutexGuard<'_, Duration> {
        self.unreserved.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
