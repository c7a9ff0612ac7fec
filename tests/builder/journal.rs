//! The test's side of what `worker.py` keeps in HOME.

use std::fs::{self, File};

use serde_json::Value;

use super::{Bench, text};

impl Bench {
    /// Every request so far, in order, with what the worker saw around it.
    pub fn journal(&self) -> Vec<Value> {
        let journal = fs::read_to_string(self.home().join("journal.jsonl")).unwrap_or_default();
        let whole_lines = journal.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole_lines.map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn asked(&self, method: &str) -> Vec<Value> {
        self.journal().into_iter().filter(|entry| entry["method"] == method).collect()
    }

    pub fn asked_of(&self, role: &str) -> Vec<Value> {
        self.journal().into_iter().filter(|entry| entry["role"] == role).collect()
    }

    /// The methods that a role was sent, separated by spaces.
    pub fn conversation(&self, role: &str) -> String {
        let entries = self.asked_of(role);
        entries.iter().map(|entry| text(&entry["method"])).collect::<Vec<_>>().join(" ")
    }

    /// Ends the deed `wait`, now and from now on.
    pub fn release(&self) {
        File::create(self.home().join("go")).unwrap();
    }

    /// Asks a lock, since a process ID can name a zombie or be given out again.
    pub fn has_live_worker(&self) -> bool {
        let lock = File::create(self.home().join("alive")).unwrap();
        let is_held = lock.try_lock().is_err();
        // Closing is not enough while another thread is between fork and exec.
        lock.unlock().unwrap();
        is_held
    }
}
