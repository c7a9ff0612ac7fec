//! The one stream that a run emits. The store and the progress display are its consumers.

use std::time::Duration;

use metewand_protocol::{Digest, Sdk};

use crate::manifest::Key;
use crate::record::{Attempt, Fault, Limits, RunRecord, Series};

pub enum Event<'a> {
    /// `unselected` attempts stand beside those that the run plans.
    Began {
        run: &'a RunRecord,
        unselected: u64,
        /// The time budget, if further rounds may follow those attempts.
        time_budget: Option<Duration>,
    },
    /// So many of the planned attempts are in the store already.
    Reused(u64),
    /// Automatic repetitions have added so many attempts to the plan.
    Extended {
        attempts: u64,
        /// What is left of the time budget. None for attempts that are in the store already.
        time_left: Option<Duration>,
    },
    /// Untimed work has started, such as "dataset `numbers`".
    Making(String),
    Downloaded {
        bytes: u64,
        of: Option<u64>,
    },
    /// A worker could not be made ready. Its attempts will fail with this fault.
    Unmade(&'a Key, &'a Fault),
    Greeted {
        definition: Digest,
        sdk: Option<Sdk>,
    },
    /// `is_short` if attempts like it have taken no time to speak of.
    Starting {
        series: &'a Series,
        is_short: bool,
    },
    Finished {
        series: &'a Series,
        repetition: u32,
        id: &'a str,
        limits: Limits,
        attempt: &'a Attempt,
    },
    Warning(String),
    /// The attempts that are left will be made elsewhere.
    HandedOver {
        attempts: u64,
    },
    /// The plan has been carried out to its end.
    Ended,
}

pub trait Observer {
    /// Never called inside a timed interval of the job that emits the event.
    fn observe(&mut self, event: &Event) -> anyhow::Result<()>;
}
