//! Timing two pieces of work against each other.
//!
//! The sides run in short batches and take turns at going first, so that a change in the machine's
//! speed reaches both. A batch is short enough that most are never preempted, and the median leaves
//! out those that were.

use std::time::{Duration, Instant};

use anyhow::Result;

const BATCH: u32 = 20;
const PAIRS: usize = 1_001;
/// Enough to fill an agent's default journal, which from then on forgets a run for each new one.
const WARM_UP_PAIRS: usize = 100;

/// The median time of one call of each side.
pub(crate) async fn median_times(
    first: impl AsyncFn() -> Result<()>,
    second: impl AsyncFn() -> Result<()>,
) -> Result<[Duration; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for pair in 0..WARM_UP_PAIRS + PAIRS {
        for side in [pair % 2, 1 - pair % 2] {
            times[side].push(match side {
                0 => time_batch(&first).await?,
                _ => time_batch(&second).await?,
            });
        }
    }
    Ok(times.map(|mut times| *times[WARM_UP_PAIRS..].select_nth_unstable(PAIRS / 2).1))
}

async fn time_batch(work: &impl AsyncFn() -> Result<()>) -> Result<Duration> {
    let start = Instant::now();
    for _ in 0..BATCH {
        work().await?;
    }
    Ok(start.elapsed() / BATCH)
}
