//! Timing two pieces of work against each other.
//!
//! The sides run in short batches and take turns at going first, so that a change in the machine's
//! speed reaches both. Each call is timed alone: on a busy machine most batches of the slower side
//! would be preempted, which would flatter the faster one, but few single calls are.

use std::time::{Duration, Instant};

use anyhow::Result;

const BATCH: usize = 20;
const CALLS: usize = 20_000;
/// Enough to fill an agent's default journal, which from then on forgets a run for each new one.
const WARM_UP_CALLS: usize = 2_000;

/// The median time of one call of each side.
pub(crate) async fn median_times(
    first: impl AsyncFn() -> Result<()>,
    second: impl AsyncFn() -> Result<()>,
) -> Result<[Duration; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for pair in 0..(WARM_UP_CALLS + CALLS) / BATCH {
        for side in [pair % 2, 1 - pair % 2] {
            for _ in 0..BATCH {
                let start = Instant::now();
                match side {
                    0 => first().await?,
                    _ => second().await?,
                }
                times[side].push(start.elapsed());
            }
        }
    }
    Ok(times.map(|mut times| *times[WARM_UP_CALLS..].select_nth_unstable(CALLS / 2).1))
}
