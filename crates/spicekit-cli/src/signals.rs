//! Ending children before `spice` itself gives way to a signal.

use std::io;

/// While this lives, `SIGINT` and `SIGTERM` do not end the process. If one came, dropping it does,
/// so a request to stop never leads to the next step.
pub(crate) struct Postponement {
    #[cfg(unix)]
    signals: signal_hook::iterator::Signals,
}

#[cfg(unix)]
mod unix {
    use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
    use std::sync::{Arc, LazyLock, Once};

    use signal_hook::consts::{SIGINT, SIGTERM};
    use signal_hook::iterator::{Handle, Signals};
    use signal_hook::{flag, low_level::emulate_default_handler};

    use super::{Postponement, io};

    // A handler cannot be taken off again, so at other times it does what the default would.
    static IS_IDLE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(AtomicBool::new(true)));
    static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

    impl Postponement {
        pub(crate) fn begin() -> io::Result<Self> {
            static REGISTRATION: Once = Once::new();
            let mut registration = Ok(());
            REGISTRATION.call_once(|| {
                registration = [SIGINT, SIGTERM].into_iter().try_for_each(|signal| {
                    flag::register_conditional_default(signal, Arc::clone(&IS_IDLE))?;
                    flag::register_usize(signal, Arc::clone(&RECEIVED), signal as usize).map(drop)
                });
            });
            registration?;
            let signals = Signals::new([SIGINT, SIGTERM])?;
            IS_IDLE.store(false, SeqCst);
            Ok(Self { signals })
        }

        /// Does `work`, and meanwhile gives each signal's number to `on_signal`.
        pub(crate) fn during<T>(
            mut self,
            on_signal: impl FnMut(i32) + Send,
            work: impl FnOnce() -> T,
        ) -> T {
            let watching = Watching(self.signals.handle());
            std::thread::scope(|scope| {
                scope.spawn(|| self.signals.forever().for_each(on_signal));
                let _watching = watching;
                work()
            })
        }
    }

    /// Ends the watcher even if the work panics, since the scope waits for it.
    struct Watching(Handle);

    impl Drop for Watching {
        fn drop(&mut self) {
            self.0.close();
        }
    }

    impl Drop for Postponement {
        fn drop(&mut self) {
            IS_IDLE.store(true, SeqCst);
            if let signal @ 1.. = RECEIVED.load(SeqCst) {
                // It fails only for a number that is no signal.
                let _ = emulate_default_handler(signal as i32);
            }
        }
    }
}

/// The console sends Ctrl-C to the children too.
#[cfg(not(unix))]
impl Postponement {
    pub(crate) fn begin() -> io::Result<Self> {
        Ok(Self {})
    }

    pub(crate) fn during<T>(self, _on_signal: impl FnMut(i32), work: impl FnOnce() -> T) -> T {
        work()
    }
}
