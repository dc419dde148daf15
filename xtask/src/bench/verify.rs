//! `spice verify` after an edit, beside the least that Cargo can do.

use anyhow::Result;

use super::harness::Harness;
use super::report::{Comparison, Quantity, Target};
use super::sampling::interleave;

pub(super) fn run(harness: &mut Harness) -> Result<Vec<Comparison>> {
    let application = harness.application(1_000)?;
    let check = harness.no_op_check(&application)?;
    let verify = || harness.spice_after_edit(&application, &["verify"], 0);
    let [verify, check] = interleave(harness.runs, [&verify, &check])?;
    Ok(vec![
        Comparison {
            work: (
                "verify, 1,000 beans, after a signature edit",
                Quantity::time(verify.time),
            ),
            beside: ("no-op cargo check", Quantity::time(check.time)),
            target: Target::AtMost(0.5),
        },
        Comparison {
            work: (
                "verify, 1,000 beans, peak memory",
                Quantity::memory(verify.memory),
            ),
            beside: ("budget", Quantity::memory(60_000_000)),
            target: Target::AtMost(1.0),
        },
    ])
}
