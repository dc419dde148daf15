//! Running a child that must not outlive `spice`.

use std::io;
use std::process::{Child, Command, ExitStatus};

/// Runs a command to its end, with `attend` to read its output.
///
/// A `SIGINT` or `SIGTERM` meanwhile is passed to the child. Once that has ended, this process ends
/// by the same signal, so a request to stop never leads to a started application.
#[cfg(unix)]
pub(super) fn supervise(
    command: &mut Command,
    attend: impl FnOnce(&mut Child),
) -> io::Result<ExitStatus> {
    use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
    use std::sync::{Arc, LazyLock, Once};

    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::{SIGINT, SIGTERM};
    use signal_hook::{flag, iterator::Signals, low_level::emulate_default_handler};

    // A handler cannot be taken off again, so between children it does what the default would.
    static IS_IDLE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(AtomicBool::new(true)));
    static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
    static REGISTRATION: Once = Once::new();
    let mut registration = Ok(());
    REGISTRATION.call_once(|| {
        registration = [SIGINT, SIGTERM].into_iter().try_for_each(|signal| {
            flag::register_conditional_default(signal, Arc::clone(&IS_IDLE))?;
            flag::register_usize(signal, Arc::clone(&RECEIVED), signal as usize).map(drop)
        });
    });
    registration?;

    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let handle = signals.handle();
    IS_IDLE.store(false, SeqCst);
    let status = command.spawn().and_then(|mut child| {
        let id = Pid::from_child(&child);
        std::thread::scope(|scope| {
            scope.spawn(move || {
                for signal in signals.forever().filter_map(Signal::from_named_raw) {
                    // It fails only if the child has just ended.
                    let _ = kill_process(id, signal);
                }
            });
            attend(&mut child);
            let status = child.wait();
            handle.close();
            status
        })
    });
    IS_IDLE.store(true, SeqCst);
    match RECEIVED.load(SeqCst) {
        0 => status,
        signal => emulate_default_handler(signal as i32).and(status),
    }
}

/// Runs a command to its end, with `attend` to read its output. The console sends it Ctrl-C.
#[cfg(not(unix))]
pub(super) fn supervise(
    command: &mut Command,
    attend: impl FnOnce(&mut Child),
) -> io::Result<ExitStatus> {
    let mut child = command.spawn()?;
    attend(&mut child);
    child.wait()
}
