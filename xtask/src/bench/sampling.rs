//! Timing commands.

use std::io::{Read, Seek};
use std::num::NonZero;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub(super) struct Sample {
    /// From start to exit, by the clock.
    pub(super) time: Duration,
    /// The peak resident set, in bytes.
    pub(super) memory: u64,
}

/// Runs a command, which must end with `exit_code`, and gives its output too.
pub(super) fn sample(command: &mut Command, exit_code: i32) -> Result<(Sample, String)> {
    // Unlike a pipe, a file never makes the command wait for a reader.
    let mut log = tempfile::tempfile()?;
    command
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?);
    let start = Instant::now();
    let child = command
        .spawn()
        .with_context(|| format!("could not run {command:?}"))?;
    let usage = child.wait4()?;
    let time = start.elapsed();
    let mut output = String::new();
    log.rewind()?;
    log.read_to_string(&mut output)?;
    ensure!(
        usage.status.code() == Some(exit_code),
        "{command:?} should exit with {exit_code}, but ended with {}:\n{output}",
        usage.status
    );
    Ok((
        Sample {
            time,
            memory: usage.rusage.maxrss,
        },
        output,
    ))
}

/// The median of each side. The sides take turns, so that a change in the machine's load reaches
/// all of them, and a first round that only warms caches is left out.
pub(super) fn interleave<const SIDES: usize>(
    runs: NonZero<usize>,
    sides: [&dyn Fn() -> Result<Sample>; SIDES],
) -> Result<[Sample; SIDES]> {
    let mut samples = [const { Vec::new() }; SIDES];
    for _ in 0..=runs.get() {
        for (side, samples) in sides.iter().zip(&mut samples) {
            samples.push(side()?);
        }
    }
    Ok(samples.map(|samples| Sample {
        time: median(samples[1..].iter().map(|sample| sample.time)),
        memory: median(samples[1..].iter().map(|sample| sample.memory)),
    }))
}

pub(super) fn median<T: Ord>(values: impl Iterator<Item = T>) -> T {
    let mut values: Vec<_> = values.collect();
    values.sort();
    values.swap_remove(values.len() / 2)
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[test]
    fn sides_alternate_and_the_first_round_is_dropped() {
        let of = |value| Sample {
            time: Duration::from_millis(value),
            memory: value,
        };
        let script = RefCell::new([900, 9000, 3, 10, 1, 700, 2, 20].into_iter());
        let side = || Ok(of(script.borrow_mut().next().unwrap()));
        assert_eq!(
            interleave(NonZero::new(3).unwrap(), [&side, &side]).unwrap(),
            [of(2), of(20)]
        );
    }
}
