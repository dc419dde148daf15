//! What annotations, the guard and generated code add to a build, beside wiring by hand.

use std::num::NonZero;

use anyhow::{Result, ensure};

use super::harness::Harness;
use super::report::{Comparison, Quantity, Target};
use super::sampling::{Sample, interleave, sample};
use super::synthetic::{Twins, Wiring};

const BEANS: usize = 1_000;
const SIDES: [Wiring; 2] = [Wiring::Generated, Wiring::ByHand];

/// Builds are long and steady, so few runs are enough.
const MOST_RUNS: NonZero<usize> = NonZero::new(3).unwrap();

pub(super) fn dev(harness: &mut Harness) -> Result<Vec<Comparison>> {
    let twins = harness.twins(BEANS)?;
    let cold = compare(harness, "cold build of the app crate, dev", |wiring| {
        cold_build(&twins, wiring, "dev")
    })?;
    let rebuild = compare(harness, "rebuild after a body edit, dev", |wiring| {
        twins.edit_body(wiring)?;
        build(&twins, wiring, "dev")
    })?;
    Ok(vec![rebuild, cold])
}

/// This profile is not incremental, so a rebuild is a cold build.
pub(super) fn release(harness: &mut Harness) -> Result<Vec<Comparison>> {
    let twins = harness.twins(BEANS)?;
    let cold = compare(harness, "build of the app crate, release", |wiring| {
        cold_build(&twins, wiring, "release")
    })?;
    Ok(vec![cold])
}

/// The first round, which is dropped, builds the dependencies.
fn compare(
    harness: &Harness,
    work: &'static str,
    build: impl Fn(Wiring) -> Result<Sample>,
) -> Result<Comparison> {
    let [ours, twin] = SIDES.map(|wiring| {
        let build = &build;
        move || build(wiring)
    });
    let [ours, twin] = interleave(harness.runs.min(MOST_RUNS), [&ours, &twin])?;
    let seconds = |sample: Sample| Quantity(sample.time.as_secs_f64(), "s");
    Ok(Comparison {
        work: (work, seconds(ours)),
        beside: ("hand-wired twin", seconds(twin)),
        target: Target::AtMost(1.25),
    })
}

fn cold_build(twins: &Twins, wiring: Wiring, profile: &str) -> Result<Sample> {
    sample(&mut twins.clean(wiring, profile), 0)?;
    build(twins, wiring, profile)
}

fn build(twins: &Twins, wiring: Wiring, profile: &str) -> Result<Sample> {
    let (sample, output) = sample(&mut twins.build(wiring, profile), 0)?;
    ensure!(
        output.contains("Compiling") && !output.contains("warning"),
        "Cargo should compile the application, without warnings:\n{output}"
    );
    Ok(sample)
}
