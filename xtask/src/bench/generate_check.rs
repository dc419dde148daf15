//! `spice generate --check` after an edit, beside the least that Cargo can do.

use anyhow::Result;

use super::harness::Harness;
use super::report::{Comparison, Quantity, Target};
use super::sampling::{interleave, sample};

const ARGUMENTS: &[&str] = &["generate", "--check"];

pub(super) fn run(harness: &mut Harness) -> Result<Vec<Comparison>> {
    let application = harness.application(1_000)?;
    let check = harness.no_op_check(&application)?;
    // The timed command exits with 1. These two show that stale wiring is the reason.
    sample(harness.spice(&application)?.args(ARGUMENTS), 0)?;
    harness.spice_after_edit(&application, &["verify"], 0)?;
    let generate = || harness.spice_after_edit(&application, ARGUMENTS, 1);
    let [generate, check] = interleave(harness.runs, [&generate, &check])?;
    Ok(vec![Comparison {
        work: (
            "generate --check, 1,000 beans, after a signature edit",
            Quantity::time(generate.time),
        ),
        beside: ("no-op cargo check", Quantity::time(check.time)),
        target: Target::AtMost(0.75),
    }])
}
