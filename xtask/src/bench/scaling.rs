//! `spice verify` on ten times as many beans.

use anyhow::Result;

use super::harness::Harness;
use super::report::{Comparison, Quantity, Target};
use super::sampling::interleave;

pub(super) fn run(harness: &mut Harness) -> Result<Vec<Comparison>> {
    let (large, small) = (harness.application(10_000)?, harness.application(1_000)?);
    let verify = |application| harness.spice_after_edit(application, &["verify"], 0);
    let [large, small] = interleave(harness.runs, [&|| verify(&large), &|| verify(&small)])?;
    Ok(vec![
        Comparison {
            work: (
                "verify, 10,000 beans, after a signature edit",
                Quantity::time(large.time),
            ),
            beside: ("1,000 beans", Quantity::time(small.time)),
            target: Target::AtMost(11.0),
        },
        Comparison {
            work: (
                "verify, 10,000 beans, peak memory",
                Quantity::memory(large.memory),
            ),
            beside: ("1,000 beans", Quantity::memory(small.memory)),
            target: Target::AtMost(11.0),
        },
    ])
}
