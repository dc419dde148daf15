//! How a journal's size grows with the length of a run.

use std::process::Command;

use anyhow::{Context, Result};

use super::harness::{Harness, build, repository};
use super::report::{Comparison, Quantity, Target};
use super::sampling::sample;

pub(super) fn run(_: &mut Harness) -> Result<Vec<Comparison>> {
    // Sizes do not depend on optimization.
    let program = build(
        repository(),
        &["--package=spicekit-journal", "--example=growth"],
    )?;
    let size_after = |turns: &str| -> Result<Quantity> {
        let (_, output) = sample(Command::new(&program).arg(turns), 0)?;
        let bytes = output.trim().parse::<u32>();
        let bytes = bytes.with_context(|| format!("expected a size, but got {output:?}"))?;
        Ok(Quantity(f64::from(bytes) / 1e3, "KB"))
    };
    Ok(vec![Comparison {
        work: ("SQLite journal of a 1,000-turn run", size_after("1000")?),
        beside: ("250 turns", size_after("250")?),
        target: Target::AtMost(4.4),
    }])
}
