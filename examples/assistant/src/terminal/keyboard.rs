//! Lines from standard input.

use std::{
    io::{self, BufRead},
    thread,
};

use tokio::sync::oneshot;

/// The next line, trimmed, or `None` at the end of the input.
pub(super) async fn line() -> io::Result<Option<String>> {
    let (sender, receiver) = oneshot::channel();
    // A read cannot be cancelled, and the runtime would wait for a blocking task at exit.
    thread::Builder::new().spawn(move || sender.send(read_line()))?;
    receiver.await.map_err(io::Error::other)?
}

fn read_line() -> io::Result<Option<String>> {
    let mut bytes = Vec::new();
    let length = io::stdin().lock().read_until(b'\n', &mut bytes)?;
    let line = String::from_utf8_lossy(&bytes);
    Ok((length > 0).then(|| line.trim_start_matches('\u{feff}').trim().to_owned()))
}

/// What was typed or pasted before a question appeared is no answer to it.
pub(super) fn discard_typed_ahead() -> io::Result<()> {
    #[cfg(unix)]
    rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush)?;
    Ok(())
}
