//! How long the threads of a worker's processes have waited for a core. The kernel forgets a
//! thread's figure when it ends, so each counts with what it had when it was last read.

use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use super::procfs::{self, read};

/// The files of further threads are opened for each reading, to spare descriptors.
const MOST_OPEN: usize = 4;

#[derive(Default)]
pub struct Waiting {
    /// By each thread's folder in `/proc`.
    threads: HashMap<PathBuf, Thread>,
    of_ended_threads: Duration,
}

struct Thread {
    schedstat: Option<File>,
    waited: Option<Duration>,
}

impl Waiting {
    /// `living` are the folders of all threads that there are now.
    pub fn follow(&mut self, living: Vec<PathBuf>) {
        let mut known = std::mem::take(&mut self.threads);
        for (position, folder) in living.into_iter().enumerate() {
            let open = || File::open(folder.join("schedstat")).ok();
            let new =
                || Thread { schedstat: (position < MOST_OPEN).then(open).flatten(), waited: None };
            let thread = known.remove(&folder).unwrap_or_else(new);
            self.threads.insert(folder, thread);
        }
        self.of_ended_threads += known.values().filter_map(|thread| thread.waited).sum();
    }

    /// None if the kernel does not keep the figure.
    pub fn total(&mut self) -> Option<Duration> {
        for (folder, thread) in &mut self.threads {
            let now = match &thread.schedstat {
                Some(file) => read(file, procfs::waited),
                None => File::open(folder.join("schedstat"))
                    .ok()
                    .and_then(|file| read(&file, procfs::waited)),
            };
            thread.waited = now.or(thread.waited);
        }
        let living = self.threads.values().filter_map(|thread| thread.waited).reduce(|a, b| a + b);
        Some(living? + self.of_ended_threads)
    }
}
