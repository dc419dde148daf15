//! Running Cargo and rustc, and reading their failures.

use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::CargoError;
use crate::Cancellation;

const CANCELLATION_INTERVAL: Duration = Duration::from_millis(10);

/// Runs a command to its end and returns its standard output. Cancellation kills it.
pub(super) fn run(
    command: &mut Command,
    cancellation: &Cancellation,
) -> Result<String, CargoError> {
    cancellation.check()?;
    let program = command.get_program().display().to_string();
    let could_not_run = |error: io::Error| {
        let advice = match error.kind() {
            io::ErrorKind::NotFound => {
                "; install Rust, or name its programs in `CARGO` and `RUSTC`"
            }
            _ => "",
        };
        CargoError::Failed {
            message: format!("could not run `{program}`: {error}{advice}"),
        }
    };
    let command = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let child = command.spawn().map_err(could_not_run)?;
    let output = wait(child, cancellation)
        .map_err(could_not_run)?
        .ok_or(CargoError::Cancelled)?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    // A terminal's interrupt reaches the child as well, and may end it first.
    cancellation.check()?;
    match String::from_utf8_lossy(&output.stderr).trim() {
        "" => Err(CargoError::Failed {
            message: format!("`{program}` failed ({})", output.status),
        }),
        stderr => Err(classify(stderr)),
    }
}

/// Gives `None` on cancellation. The readers are then left behind, since a grandchild may keep the
/// pipes open.
fn wait(mut child: Child, cancellation: &Cancellation) -> io::Result<Option<Output>> {
    // Nothing is sent: the channel disconnects when both readers have finished.
    let (reading, finished) = mpsc::channel();
    let stdout = drain(child.stdout.take(), reading.clone());
    let stderr = drain(child.stderr.take(), reading);
    while finished.recv_timeout(CANCELLATION_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        if cancellation.is_cancelled() {
            child.kill()?;
            child.wait()?;
            return Ok(None);
        }
    }
    let status = child.wait()?;
    let bytes = |reader: JoinHandle<_>| {
        reader
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    };
    Ok(Some(Output {
        status,
        stdout: bytes(stdout)?,
        stderr: bytes(stderr)?,
    }))
}

fn drain(
    pipe: Option<impl Read + Send + 'static>,
    reading: mpsc::Sender<()>,
) -> JoinHandle<io::Result<Vec<u8>>> {
    thread::spawn(move || {
        let _reading = reading;
        let mut bytes = Vec::new();
        if let Some(mut pipe) = pipe {
            pipe.read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    })
}

/// Cargo has no error codes, so its words are all there is to go by.
fn classify(stderr: &str) -> CargoError {
    // Warnings and progress come before the error.
    let error = stderr
        .strip_prefix("error: ")
        .or_else(|| Some(stderr.split_once("\nerror: ")?.1));
    let message = error.unwrap_or(stderr).to_owned();
    let blames_offline =
        message.contains("--offline was specified") || message.contains("offline mode");
    // Every failure to resolve gets a remark on being offline, even if only a folder was searched.
    let searched_locally = message
        .lines()
        .filter_map(|line| line.trim().strip_prefix("location searched: "))
        .any(|place| Path::new(place).is_absolute() || place.starts_with("directory source"));
    if blames_offline && !searched_locally {
        CargoError::NotDownloaded { message }
    } else {
        CargoError::Failed { message }
    }
}
