//! Scripted agent runs, beside the same on Rig.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::{Context, Result};

use super::harness::{Harness, build_benchmarks};
use super::report::{Comparison, Quantity, Target};
use super::sampling::sample;

const TEXT_RUN: Target = Target::AtMost(0.25);
const TOOL_ROUND: Target = Target::AtMost(0.15);

pub(super) fn run(_: &mut Harness) -> Result<Vec<Comparison>> {
    let (_, output) = sample(Command::new(build_benchmarks()?).arg("agent-time"), 0)?;
    let seconds: BTreeMap<String, [f64; 2]> = serde_json::from_str(&output)?;
    [
        ("text, streamed", "agent text run, streamed", TEXT_RUN),
        ("text, awaited", "agent text run, awaited", TEXT_RUN),
        ("tool, streamed", "agent tool round, streamed", TOOL_ROUND),
        ("tool, awaited", "agent tool round, awaited", TOOL_ROUND),
    ]
    .into_iter()
    .map(|(key, work, target)| {
        let figures = (seconds.get(key)).with_context(|| format!("no figures for `{key}`"))?;
        let [spicekit, rig] = figures.map(|seconds| Quantity(seconds * 1e6, "us"));
        Ok(Comparison {
            work: (work, spicekit),
            beside: ("Rig 0.44", rig),
            target,
        })
    })
    .collect()
}
