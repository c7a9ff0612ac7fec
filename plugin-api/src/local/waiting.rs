//! How long a worker's threads have waited for a core that another process had. The kernel forgets
//! a thread's figures when it ends, so each counts with what it had when it was last read.

use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use super::procfs::{self, Schedule, read};

/// The files of further threads are opened for each reading, to spare descriptors.
const MOST_OPEN: usize = 4;
/// The kernel counts a wait only as it ends, which may be this long after the work that caused it.
const LONGEST_WAIT: Duration = Duration::from_millis(100);

pub struct Waiting {
    cores: u32,
    /// By each thread's folder in `/proc`.
    threads: HashMap<PathBuf, Thread>,
    /// The CPU time of the whole worker at the last reading.
    cpu_time: Duration,
    /// None until the kernel has given a figure.
    total: Option<Duration>,
}

struct Thread {
    schedstat: Option<File>,
    last: Schedule,
    /// The waiting that the worker's other threads could explain, and have not yet.
    explicable: Duration,
}

impl Waiting {
    pub fn new(cores: usize) -> Self {
        let cores = cores.max(1) as u32;
        Self { cores, threads: HashMap::new(), cpu_time: Duration::ZERO, total: None }
    }

    /// `living` are the folders of all threads that there are now.
    pub fn follow(&mut self, living: Vec<PathBuf>) {
        let mut known = std::mem::take(&mut self.threads);
        for (position, folder) in living.into_iter().enumerate() {
            let thread = known.remove(&folder).unwrap_or_else(|| Thread {
                schedstat: (position < MOST_OPEN)
                    .then(|| File::open(folder.join("schedstat")).ok())
                    .flatten(),
                last: Schedule::default(),
                explicable: Duration::ZERO,
            });
            self.threads.insert(folder, thread);
        }
    }

    /// Threads also wait for one another, which is the worker's own doing. So a thread's wait counts
    /// only beyond what the others computed meanwhile, out of the worker's whole `cpu_time`.
    pub fn total(&mut self, cpu_time: Duration) -> Option<Duration> {
        let computed = cpu_time.saturating_sub(std::mem::replace(&mut self.cpu_time, cpu_time));
        for (folder, thread) in &mut self.threads {
            let now = match &thread.schedstat {
                Some(file) => read(file, procfs::schedule),
                None => File::open(folder.join("schedstat"))
                    .ok()
                    .and_then(|it| read(&it, procfs::schedule)),
            };
            let Some(now) = now else { continue };
            let then = std::mem::replace(&mut thread.last, now);
            let waited = now.waited.saturating_sub(then.waited);
            let by_others = computed.saturating_sub(now.ran.saturating_sub(then.ran));
            let explicable = thread.explicable + by_others / self.cores;
            *self.total.get_or_insert_default() += waited.saturating_sub(explicable);
            thread.explicable = explicable.saturating_sub(waited).min(LONGEST_WAIT);
        }
        self.total
    }
}
