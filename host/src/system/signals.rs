//! The signals that a run answers, as something to check and to wait on.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

pub struct Signals {
    interrupted: Arc<AtomicBool>,
    was_continued: Arc<AtomicBool>,
    continuations: AtomicU64,
    wake: PipeReader,
    waker: PipeWriter,
}

/// Tells whether the host has been stopped, or the machine asleep, since it was made.
pub struct Stopwatch<'a> {
    signals: &'a Signals,
    continuations: u64,
    start: (Instant, SystemTime),
}

impl Signals {
    pub fn install() -> io::Result<Self> {
        let (wake, waker) = io::pipe()?;
        let signals = Self {
            interrupted: Arc::default(),
            was_continued: Arc::default(),
            continuations: AtomicU64::new(0),
            wake,
            waker,
        };
        for signal in [SIGINT, SIGTERM] {
            // A second Ctrl-C does not wait. The workers' keepers clean up after us.
            signal_hook::flag::register_conditional_shutdown(
                signal,
                130,
                signals.interrupted.clone(),
            )?;
            signal_hook::flag::register(signal, signals.interrupted.clone())?;
            signal_hook::low_level::pipe::register(signal, signals.waker.try_clone()?)?;
        }
        // A run outlasts its terminal, and a limit on file sizes is an error like a full disk.
        for signal in [SIGHUP, SIGXFSZ] {
            signal_hook::flag::register(signal, Arc::default())?;
        }
        signal_hook::flag::register(SIGCONT, signals.was_continued.clone())?;
        Ok(signals)
    }

    pub fn interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    /// Does what Ctrl-C does.
    pub fn interrupt(&self) {
        self.interrupted.store(true, Ordering::Relaxed);
        // A pipe too full for this is readable already.
        let _ = (&self.waker).write(b"!");
    }

    /// Readable from the moment of an interruption on.
    pub fn descriptor(&self) -> BorrowedFd<'_> {
        self.wake.as_fd()
    }

    /// Gives whether an interruption cut it short.
    pub fn sleep(&self, time: Duration) -> bool {
        let _ = poll(
            &mut [PollFd::new(self.descriptor(), PollFlags::POLLIN)],
            PollTimeout::try_from(time).unwrap_or(PollTimeout::MAX),
        );
        self.interrupted()
    }

    pub fn stopwatch(&self) -> Stopwatch<'_> {
        Stopwatch {
            signals: self,
            continuations: self.continuations(),
            start: (Instant::now(), SystemTime::now()),
        }
    }

    fn continuations(&self) -> u64 {
        // Counted before it is cleared, so that no job looks in between and sees neither.
        if self.was_continued.load(Ordering::SeqCst) {
            self.continuations.fetch_add(1, Ordering::SeqCst);
            self.was_continued.store(false, Ordering::SeqCst);
        }
        self.continuations.load(Ordering::SeqCst)
    }
}

impl Stopwatch<'_> {
    pub fn was_suspended(&self) -> bool {
        // The monotonic clock stands still while the machine sleeps; the calendar does not.
        let has_slept = self
            .start
            .1
            .elapsed()
            .is_ok_and(|elapsed| elapsed > self.start.0.elapsed() + Duration::from_secs(2));
        has_slept || self.signals.continuations() != self.continuations
    }
}
