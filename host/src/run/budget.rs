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

    /// Takes `time` from the budget, unless less than `to_spare` would remain. Gives whether it did.
    pub fn reserve(&self, time: Duration, to_spare: Duration) -> bool {
        let mut unreserved = self.unreserved();
        let left = unreserved.checked_sub(time).filter(|left| *left >= to_spare);
        left.map(|left| *unreserved = left).is_some()
    }

    /// Further rounds begin when this is first asked, and all time since then counts as spent.
    pub fn left_for_further_rounds(&self) -> Duration {
        let began = self.further_rounds_began.get_or_init(Instant::now);
        self.unreserved().saturating_sub(began.elapsed())
    }

    fn unreserved(&self) -> MutexGuard<'_, Duration> {
        self.unreserved.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
