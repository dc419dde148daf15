//! Many runs at once, for whoever watches the process's memory.

use std::sync::Arc;

use anyhow::Result;
use spicekit_agent::MemoryJournal;
use tokio::sync::Barrier;
use tokio::task::JoinSet;

use super::script::{Delivery, Work};
use super::spicekit::SpicekitSide;

/// No tool call returns until every run is inside one, where a run holds the most.
pub(crate) async fn run(runs: usize) -> Result<()> {
    let barrier = Arc::new(Barrier::new(runs));
    // The runs end together, and none may be forgotten before its subscriber has read it.
    let journal = MemoryJournal::with_limit(runs);
    let side = SpicekitSide::pausing_in_tool(Work::Tool, journal, move || {
        let barrier = Arc::clone(&barrier);
        async move {
            barrier.wait().await;
        }
    })?;
    let mut callers = JoinSet::new();
    for side in std::iter::repeat_n(side, runs) {
        callers.spawn(async move { side.run(Delivery::Streamed).await });
    }
    while let Some(outcome) = callers.join_next().await {
        outcome??;
    }
    Ok(())
}
