//! The part of `[run]` that an implementation can override.

use std::num::NonZeroUsize;
use std::time::Duration;

use metewand_protocol::json::MAX_SAFE_INTEGER;

use super::{Key, Mistake, Timing, syntax};

#[derive(Clone, Copy, serde::Deserialize, serde::Serialize)]
pub struct Settings {
    /// The least, if `is_automatic`.
    pub repetitions: u32,
    /// Whether the manifest leaves `repetitions` out.
    pub is_automatic: bool,
    pub warmup: u32,
    pub timeout: Option<Duration>,
    pub memory: Option<u64>,
    pub max_time: Duration,
    pub max_steps: u64,
    /// Whether the manifest sets `max_time` or `max_steps`.
    pub has_curve_budget: bool,
    pub threads: usize,
    pub takes_all_cores: bool,
    pub reuse_workers: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            repetitions: 5,
            is_automatic: true,
            has_curve_budget: false,
            warmup: 0,
            timeout: None,
            memory: None,
            max_time: Duration::from_secs(10),
            max_steps: MAX_SAFE_INTEGER,
            threads: 1,
            takes_all_cores: false,
            reuse_workers: true,
        }
    }
}

impl Settings {
    pub(super) fn overridden(
        self,
        key: &Key,
        written: &syntax::Settings,
        timing: Timing,
        mistakes: &mut Vec<Mistake>,
    ) -> Self {
        if timing == Timing::ColdEndToEnd && written.warmup.is_some_and(|warmup| warmup > 0) {
            let mistake = key
                .join("warmup")
                .mistake("`cold_end_to_end` times a cold start, which cannot be warmed up");
            mistakes.push(mistake.hint("remove `warmup`, or choose another `timing`"));
        }
        let threads = written.threads.as_ref().and_then(|threads| match threads.as_u64() {
            Some(count @ 1..) => usize::try_from(count).ok(),
            _ if threads == "all" => Some(cores()),
            _ => {
                mistakes
                    .push(key.join("threads").mistake("`threads` must be at least 1, or \"all\""));
                None
            }
        });
        Self {
            repetitions: written.repetitions.unwrap_or(self.repetitions),
            is_automatic: self.is_automatic && written.repetitions.is_none(),
            has_curve_budget: self.has_curve_budget
                || written.max_time.is_some()
                || written.max_steps.is_some(),
            warmup: written.warmup.unwrap_or(self.warmup),
            timeout: duration(&key.join("timeout"), &written.timeout, mistakes).or(self.timeout),
            max_time: duration(&key.join("max_time"), &written.max_time, mistakes)
                .unwrap_or(self.max_time),
            memory: size(&key.join("memory"), &written.memory, mistakes).or(self.memory),
            max_steps: written.max_steps.unwrap_or(self.max_steps),
            takes_all_cores: written
                .threads
                .as_ref()
                .map_or(self.takes_all_cores, |threads| threads == "all"),
            threads: threads.unwrap_or(self.threads),
            reuse_workers: written.reuse_workers.unwrap_or(self.reuse_workers),
        }
    }
}

pub(super) fn duration(
    key: &Key,
    text: &Option<String>,
    mistakes: &mut Vec<Mistake>,
) -> Option<Duration> {
    let text = text.as_ref()?;
    let duration = humantime::parse_duration(text).ok().filter(|duration| !duration.is_zero());
    if duration.is_none() {
        let mistake = key.mistake(format!("{text:?} is not a length of time above zero"));
        mistakes.push(mistake.hint("such as \"500ms\", \"90s\" or \"2h\""));
    }
    duration
}

fn size(key: &Key, text: &Option<String>, mistakes: &mut Vec<Mistake>) -> Option<u64> {
    let text = text.as_ref()?;
    // A bare number could be meant as bytes or as megabytes.
    let size = text
        .parse::<bytesize::ByteSize>()
        .ok()
        .filter(|size| size.0 > 0 && text.contains(char::is_alphabetic));
    if size.is_none() {
        mistakes.push(
            key.mistake(format!("{text:?} is not a size with a unit"))
                .hint("such as \"200MiB\" or \"4GiB\""),
        );
    }
    size.map(|size| size.0)
}

/// Those that this process may use.
fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get)
}
