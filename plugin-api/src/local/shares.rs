//! The memory of several processes together. Forks share pages, which a sum of resident sets would
//! count many times. The kernel can divide those pages among their users, but walks the page tables
//! to do so. Such readings are therefore rationed, and cheap counters carry them forward.

use std::collections::HashMap;
use std::fs;
use std::time::{Duration, Instant};

use nix::time::ClockId;
use nix::unistd::Pid;

use super::procfs::{self, Memory, Pages};

/// Readings take at most one part in so many of the time, or the second while a limit is in doubt.
const RATION: (u32, u32) = (50, 4);
/// Processes often start together, so their first readings may use up this much time's ration.
const ADVANCE: Duration = Duration::from_secs(1);

pub struct Shares {
    /// For each process, the bytes that were counted as its own, and its pages at that time.
    readings: HashMap<Pid, (u64, Pages)>,
    /// When all processes were last read, and how long that took.
    last_of_all: (Instant, Duration),
    /// When the readings of new processes are within their ration again.
    repaid: Instant,
}

impl Shares {
    pub fn new() -> Self {
        let now = Instant::now();
        Self { readings: HashMap::new(), last_of_all: (now, Duration::ZERO), repaid: now }
    }

    /// What the processes hold together. Between full readings it may be too low, but not too high.
    pub fn total(&mut self, processes: &[(Pid, Memory)], may_be_over_limit: bool) -> u64 {
        let (when, cost) = self.last_of_all;
        if when.elapsed() >= cost * if may_be_over_limit { RATION.1 } else { RATION.0 } {
            let start = cpu_time();
            let read = |&(pid, _): &_| pages(pid).map(|pages| (pid, (pages.proportional, pages)));
            self.readings = processes.iter().filter_map(read).collect();
            self.last_of_all = (Instant::now(), cpu_time().saturating_sub(start));
            return self.readings.values().map(|(counted, _)| counted).sum();
        }
        let of_one = |&(pid, now): &_| self.carried_forward(pid, now).or_else(|| self.read(pid));
        processes.iter().filter_map(of_one).sum()
    }

    /// New anonymous pages belong to one process alone. None if the process has no reading, or has
    /// given up more than was counted, as it does on `exec`.
    fn carried_forward(&self, pid: Pid, now: Memory) -> Option<u64> {
        let (counted, then) = self.readings.get(&pid)?;
        let unmapped = (then.resident.saturating_sub(then.anonymous))
            .saturating_sub(now.resident.saturating_sub(now.anonymous));
        (counted + now.anonymous).checked_sub(then.anonymous + unmapped)
    }

    /// Counts only private pages, since the readings of the other processes hold the shared ones.
    fn read(&mut self, pid: Pid) -> Option<u64> {
        let (now, start) = (Instant::now(), cpu_time());
        let pages = (self.repaid <= now + ADVANCE).then(|| pages(pid))??;
        self.repaid = self.repaid.max(now) + cpu_time().saturating_sub(start) * RATION.0;
        self.readings.insert(pid, (pages.private, pages));
        Some(pages.private)
    }
}

/// Of the calling thread. A reading's wall time would include its waits for a core.
fn cpu_time() -> Duration {
    ClockId::CLOCK_THREAD_CPUTIME_ID.now().map(Duration::from).unwrap_or_default()
}

/// `smaps_rollup` came with Linux 4.14.
fn pages(pid: Pid) -> Option<Pages> {
    let read = |name| fs::read(format!("/proc/{pid}/{name}"));
    let smaps = read("smaps_rollup").or_else(|_| read("smaps")).ok()?;
    procfs::pages(&String::from_utf8_lossy(&smaps))
}
