//! Analyses workspaces that are written as one text, with neither Cargo nor rustc.
//!
//! `tests/ui/README.md` describes the text. [`fixture`] reads it, [`project`] puts it on disk and
//! analyses it, and [`findings`] and [`model`] write the snapshot.

pub(crate) mod findings;
pub(crate) mod fixture;
pub(crate) mod model;
pub(crate) mod project;
pub(crate) mod tools;

use proptest::test_runner::{Config, RngSeed};

/// Settings for a property test that tries the same cases in every run.
pub(crate) fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    }
}
