//! One side alone, for a profiler.

use anyhow::{Result, bail};

use super::script::{Delivery, Work};
use super::spicekit::SpicekitSide;

pub(crate) async fn run(side: &str, work: Work, delivery: Delivery, runs: usize) -> Result<()> {
    match side {
        "spicekit" => {
            let side = SpicekitSide::new(work)?;
            repeat(runs, async || side.run(delivery).await).await
        }
        #[cfg(feature = "rig")]
        "rig" => {
            let side = super::rig::RigSide::new(work)?;
            repeat(runs, async || side.run(delivery).await).await
        }
        _ => bail!("the side is `spicekit`, or `rig` with that feature, not {side:?}"),
    }
}

async fn repeat(runs: usize, run: impl AsyncFn() -> Result<()>) -> Result<()> {
    for _ in 0..runs {
        run().await?;
    }
    Ok(())
}
