//! What the host costs for each attempt, when the workers do nothing.

use crate::comparison::{Comparison, Side};
use crate::{floor, worker};

const ATTEMPTS: u32 = 10_000;

pub const COMPARISON: Comparison = Comparison {
    name: "attempt",
    subject: Side {
        label: "host, native workers",
        run: |host| Ok(host.time(&worker::manifest(ATTEMPTS)?, ATTEMPTS)? / ATTEMPTS),
    },
    baseline: Side { label: "protocol floor", run: |_| Ok(floor::time(ATTEMPTS)? / ATTEMPTS) },
};
