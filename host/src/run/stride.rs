//! One timed request to an implementation, and which clock gives its time.

use std::time::Duration;

use metewand_protocol::json::Object;

use crate::record::Nanos;

/// A worker's own reading is refused if it is less than the CPU time that the host saw, or the
/// host's interval, by more than these. The second allows for the host's own wait for a core.
const UNEXPLAINED_CPU_TIME: Duration = Duration::from_millis(1);
const UNEXPLAINED_TIME: Duration = Duration::from_millis(10);

/// How far one timed request took the implementation. Of a batch, the figures are for one call.
pub struct Stride {
    pub steps: u64,
    pub finished: bool,
    pub time: Duration,
    pub own_time: Option<Nanos>,
    pub used: Used,
    /// If `time` is the worker's own reading, the number of calls in the batch.
    pub calls: Option<u64>,
    /// `execute` is the stride that finishes, and whose writing is on the clock.
    pub written: Option<Written>,
}

/// What the implementation and its children used, where the launcher can tell.
#[derive(Clone, Copy)]
pub struct Used {
    pub cpu_time: Option<Duration>,
    pub waited: Option<Duration>,
    /// Since the attempt began.
    pub peak_memory: Option<u64>,
}

impl Used {
    /// It cannot have lost more of `time` to other processes than it spent without computing.
    pub fn waiting_for_others(self, time: Duration, cores: usize) -> Option<Duration> {
        let computing = self.cpu_time.unwrap_or_default() / cores as u32;
        Some(self.waited?.min(time.saturating_sub(computing)))
    }
}

/// A result that the implementation has written, not yet verified.
pub struct Written {
    pub manifest: String,
    pub statistics: Object,
}

/// How far a worker's own reading of its clock is believed.
#[derive(Clone, Copy)]
pub enum Trust {
    Never,
    /// As far as the host's own figures bear it out.
    WithinBounds,
    /// For a worker that runs no code of the user's.
    Always,
}

impl Stride {
    /// The figures of one of its `calls`. The round trip would hide a short call, so the worker's
    /// own reading takes the place of the host's interval where it can be trusted.
    pub fn for_one_call(self, calls: u32, trust: Trust, cores: u32) -> Self {
        let Self { time, used, .. } = self;
        let is_believed = |own: &Duration| match trust {
            Trust::Never => false,
            Trust::WithinBounds => {
                used.cpu_time.unwrap_or_default() / cores <= *own + UNEXPLAINED_CPU_TIME
                    && time <= *own + used.waited.unwrap_or_default() + UNEXPLAINED_TIME
            }
            Trust::Always => true,
        };
        let own = self.own_time.map(|own| Duration::from_nanos(own.0));
        let reading = own.filter(|own| *own <= time && is_believed(own));
        let cpu_time =
            used.cpu_time.map(|it| reading.map_or(it, |own| it.min(own * cores)) / calls);
        // A wait may have fallen in the round trip, which the worker's reading leaves out.
        let round_trip = time - reading.unwrap_or(time);
        let waited = used.waited.map(|it| it.saturating_sub(round_trip) / calls);
        Self {
            time: reading.unwrap_or(time) / calls,
            own_time: own.map(|own| (own / calls).into()),
            used: Used { cpu_time, waited, ..used },
            calls: (reading.is_some() || calls > 1).then_some(calls.into()),
            ..self
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_before_the_call_began_is_not_taken_for_part_of_it() {
        let ms = Duration::from_millis;
        let waited_within = |waited| {
            let stride = Stride {
                steps: 1,
                finished: true,
                time: ms(5),
                own_time: Some(ms(2).into()),
                used: Used { cpu_time: None, waited: Some(waited), peak_memory: None },
                calls: None,
                written: None,
            };
            stride.for_one_call(1, Trust::WithinBounds, 1).used.waited
        };
        assert_eq!([ms(3), ms(4)].map(waited_within), [Some(ms(0)), Some(ms(1))]);
    }
}
