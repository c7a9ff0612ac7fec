//! What the host has learnt of a worker's use of memory and libraries, over its attempts.

use std::path::PathBuf;
use std::time::Duration;

use metewand_plugin_api::Usage;

/// An allocator keeps about this much for itself.
const SLACK: u64 = 32 << 20;
/// What one configuration may leave for another: so many bytes, or one part in so many if more.
const CARRY_OVER: (u64, u64) = (2 << 20, 16);
/// Growth up to this is put down to libraries, if any were loaded meanwhile.
const LIBRARY_ALLOWANCE: u64 = 256 << 20;
/// More than a worker needs to get from its answer back to waiting.
const IDLE_CPU_TIME: Duration = Duration::from_micros(500);

#[derive(Default)]
pub struct Gauge {
    /// Loaded since they were last taken.
    pub libraries: Vec<PathBuf>,
    /// The bytes that the worker held at the last look.
    pub held: u64,
    /// What it held when it had nothing to carry over, and whether it has loaded code since.
    lean: Option<u64>,
    has_loaded: bool,
    /// What it would hold whichever configuration it served: its code, and its first warm-up's work.
    common: Option<u64>,
    has_warmed_up: bool,
    /// What it held as it started, or when it had last given back its free memory.
    trimmed: Option<u64>,
    cpu_time_at_rest: Option<Duration>,
    /// Whether it has been seen to compute while it had no request.
    pub is_restless: bool,
}

impl Gauge {
    pub fn note(&mut self, usage: &mut Usage) {
        self.held = usage.held_memory_bytes.unwrap_or(self.held);
        self.has_loaded |= !usage.new_libraries.is_empty();
        self.libraries.append(&mut usage.new_libraries);
    }

    pub fn rests(&mut self, usage: &Usage) {
        self.cpu_time_at_rest = usage.cpu_time;
    }

    /// Takes the measure of a worker as an attempt begins, and gives whether it still holds
    /// enough of an earlier attempt's memory to spoil this one's peak.
    pub fn wakes_large(&mut self, usage: &Usage) -> bool {
        self.is_restless |= usage
            .cpu_time
            .zip(self.cpu_time_at_rest.take())
            .is_some_and(|(now, then)| now > then + IDLE_CPU_TIME);
        let has_loaded = std::mem::take(&mut self.has_loaded);
        let Some(held) = usage.held_memory_bytes else { return false };
        self.trimmed.get_or_insert(held);
        if self.common.is_none_or(|common| has_loaded && held < common + LIBRARY_ALLOWANCE) {
            self.common = Some(held);
        }
        let lean = self.lean.get_or_insert(held);
        if has_loaded && held < *lean + LIBRARY_ALLOWANCE {
            *lean = held;
        }
        held > *lean + SLACK.max(*lean / 4)
    }

    /// Whether it holds enough to show in the peak of another configuration.
    pub fn has_carry_over(&self) -> bool {
        self.has_grown_from(self.common)
    }

    pub fn is_worth_trimming(&self) -> bool {
        self.has_grown_from(self.trimmed)
    }

    fn has_grown_from(&self, base: Option<u64>) -> bool {
        base.is_some_and(|base| self.held > base + CARRY_OVER.0.max(base / CARRY_OVER.1))
    }

    /// It has just given back its free memory. A library that it loaded to do so excuses no growth.
    pub fn note_trim(&mut self) {
        (self.trimmed, self.has_loaded) = (Some(self.held), false);
        self.common = self.common.min(self.trimmed);
    }

    /// It has just made a warm-up call. Its first brings the imports and compilers that all need.
    pub fn note_warm_up(&mut self) {
        if !std::mem::replace(&mut self.has_warmed_up, true) {
            (self.common, self.has_loaded) = (Some(self.held), false);
        }
    }

    /// What it holds next is meant to stay: a warm-up's work, or a set-up that is used again.
    pub fn start_over(&mut self) {
        self.lean = None;
    }
}
