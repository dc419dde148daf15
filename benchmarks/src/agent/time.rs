//! The time of a run on Spicekit and on Rig.

use anyhow::{Context, Result};
use serde_json::Map;

use super::rig::RigSide;
use super::script::{Delivery, Work};
use super::spicekit::SpicekitSide;
use crate::pairs::median_times;

/// Prints, under each name, Spicekit's and Rig's seconds for one run.
pub(crate) async fn run() -> Result<()> {
    let mut figures = Map::new();
    for (name, work, delivery) in [
        ("text, streamed", Work::Text, Delivery::Streamed),
        ("tool, streamed", Work::Tool, Delivery::Streamed),
        ("text, awaited", Work::Text, Delivery::Awaited),
        ("tool, awaited", Work::Tool, Delivery::Awaited),
    ] {
        let (spicekit, rig) = (SpicekitSide::new(work)?, RigSide::new(work)?);
        let times = median_times(
            async || spicekit.run(delivery).await.context("on Spicekit"),
            async || rig.run(delivery).await.context("on Rig"),
        );
        let seconds = times.await.context(name)?.map(|time| time.as_secs_f64());
        figures.insert(name.to_owned(), seconds.into());
    }
    println!("{}", serde_json::to_string(&figures)?);
    Ok(())
}
