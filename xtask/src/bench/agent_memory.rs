//! The memory of many agent runs in one process.

use std::process::Command;

use anyhow::Result;

use super::harness::{Harness, build_benchmarks};
use super::report::{Comparison, Quantity, Target};
use super::sampling::{interleave, sample};

const AGENT_RUNS: u32 = 10_000;

pub(super) fn run(harness: &mut Harness) -> Result<Vec<Comparison>> {
    let program = build_benchmarks()?;
    let hold_runs = || {
        let mut command = Command::new(&program);
        Ok(sample(command.args(["agent-memory", &AGENT_RUNS.to_string()]), 0)?.0)
    };
    let [process] = interleave(harness.runs, [&hold_runs])?;
    let bytes_each = process.memory as f64 / f64::from(AGENT_RUNS);
    Ok(vec![Comparison {
        work: (
            "memory for each of 10,000 concurrent agent runs",
            Quantity(bytes_each / 1e3, "KB"),
        ),
        beside: ("budget", Quantity(50.0, "KB")),
        target: Target::AtMost(1.0),
    }])
}
