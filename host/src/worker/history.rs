//! What an implementation's process has done so far, which decides what it may do next.

use std::collections::HashSet;
use std::time::Duration;

use metewand_protocol::Digest;

#[derive(Default)]
pub struct History {
    /// The series that it has been called for, warm-ups included.
    pub series: HashSet<i64>,
    /// The series of its last attempt.
    pub last_series: Option<i64>,
    /// Its last first call, by series and in nanoseconds, until a later call is held against it.
    pub first_call: Option<(i64, f64)>,
    /// Whether a first call has left it faster, as an import, a compilation or a cache does.
    /// Another configuration could then make no true first call in it.
    pub has_warmed: bool,
    /// The series and time of its last call, if several such calls may be timed together.
    pub repeatable_call: Option<(i64, Duration)>,
    /// The most calls that its last `prepare` allowed it to time together.
    pub calls_allowed: u64,
    /// Whether files that a call left have been removed, which it may still count on.
    pub has_lost_files: bool,
    /// The set-up that it holds for use again, and how long that took.
    pub setup: Option<(Digest, Duration)>,
    /// How long it must keep that set-up, once that is decided.
    pub setup_span: Option<SetupSpan>,
}

/// The attempts that a process makes with one set-up, which depends on the time budget.
#[derive(Clone, Copy, PartialEq)]
pub enum SetupSpan {
    Pass,
    Seed,
    Run,
}

impl History {
    /// A first call that no later one was held against may have left anything.
    pub fn may_have_warmed(&self) -> bool {
        self.has_warmed || self.first_call.is_some()
    }
}
