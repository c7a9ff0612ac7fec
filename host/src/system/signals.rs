//! The signals that a run answers, as something to check and to wait on.

use std::io::{self, PipeReader};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGTERM};

pub struct Signals {
    interrupted: Arc<AtomicBool>,
    resumed: Arc<AtomicBool>,
    wake: PipeReader,
}

impl Signals {
    pub fn install() -> io::Result<Self> {
        let (wake, waker) = io::pipe()?;
        let signals = Self { interrupted: Arc::default(), resumed: Arc::default(), wake };
        for signal in [SIGINT, SIGTERM] {
            // A second Ctrl-C does not wait. The workers' keepers clean up after us.
            signal_hook::flag::register_conditional_shutdown(
                signal,
                130,
                signals.interrupted.clone(),
            )?;
            signal_hook::flag::register(signal, signals.interrupted.clone())?;
            signal_hook::low_level::pipe::register(signal, waker.try_clone()?)?;
        }
        // A run outlasts its terminal, as under `nohup`.
        signal_hook::flag::register(SIGHUP, Arc::default())?;
        signal_hook::flag::register(SIGCONT, signals.resumed.clone())?;
        Ok(signals)
    }

    pub fn interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    /// Readable from the moment of an interruption on.
    pub fn descriptor(&self) -> BorrowedFd<'_> {
        self.wake.as_fd()
    }

    /// Whether the host was suspended since the last call.
    pub fn take_resumed(&self) -> bool {
        self.resumed.swap(false, Ordering::Relaxed)
    }
}
