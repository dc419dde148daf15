//! Hearing that `spice dev` should end.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use signal_hook::consts::signal;

/// The signals that would have ended this process, and left its children behind.
pub(super) struct StopRequests {
    has_new: Arc<AtomicBool>,
    count: usize,
}

impl StopRequests {
    pub(super) fn listen() -> io::Result<Self> {
        let has_new = Arc::<AtomicBool>::default();
        for signal in [
            signal::SIGINT,
            signal::SIGTERM,
            #[cfg(unix)]
            signal::SIGHUP,
            #[cfg(unix)]
            signal::SIGQUIT,
        ] {
            signal_hook::flag::register(signal, Arc::clone(&has_new))?;
        }
        Ok(Self { has_new, count: 0 })
    }

    /// How many have come. Those that come between two calls count as one.
    pub(super) fn count(&mut self) -> usize {
        self.count += usize::from(self.has_new.swap(false, SeqCst));
        self.count
    }

    /// Whether the user has asked again, and so will not wait.
    pub(super) fn is_urgent(&mut self) -> bool {
        self.count() > 1
    }
}
