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
    use std::collections::BTreeSet;
    use std::process::Command;
    use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
    use std::sync::{Arc, LazyLock, Mutex, PoisonError};

    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::{Handle, Signals};
    use signal_hook::{flag, low_level::emulate_default_handler};

    use super::{Postponement, io};

    // A handler cannot be taken off again, so at other times it does what the default would.
    static IS_IDLE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(AtomicBool::new(true)));
    static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
    // A handler would undo `nohup`. Safe code cannot ask what is ignored, but a child inherits it.
    static IGNORES_HANGUP: LazyLock<bool> = LazyLock::new(|| {
        let probe = Command::new("sh").args(["-c", "kill -HUP $$"]).output();
        probe.is_ok_and(|probe| probe.status.success())
    });

    impl Postponement {
        pub(crate) fn begin() -> io::Result<Self> {
            Self::of(&[SIGINT, SIGTERM])
        }

        /// Also postpones `SIGQUIT` and `SIGHUP`, for a child that would miss the terminal's.
        pub(crate) fn begin_for_process_group() -> io::Result<Self> {
            match *IGNORES_HANGUP {
                true => Self::of(&[SIGINT, SIGTERM, SIGQUIT]),
                false => Self::of(&[SIGINT, SIGTERM, SIGQUIT, SIGHUP]),
            }
        }

        fn of(signals: &[i32]) -> io::Result<Self> {
            static REGISTERED: Mutex<BTreeSet<i32>> = Mutex::new(BTreeSet::new());
            let mut registered = REGISTERED.lock().unwrap_or_else(PoisonError::into_inner);
            for &signal in signals.iter().filter(|&&signal| registered.insert(signal)) {
                flag::register_conditional_default(signal, Arc::clone(&IS_IDLE))?;
                flag::register_usize(signal, Arc::clone(&RECEIVED), signal as usize)?;
            }
            let signals = Signals::new(signals)?;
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

    pub(crate) fn begin_for_process_group() -> io::Result<Self> {
        Self::begin()
    }

    pub(crate) fn during<T>(self, _on_signal: impl FnMut(i32), work: impl FnOnce() -> T) -> T {
        work()
    }
}
