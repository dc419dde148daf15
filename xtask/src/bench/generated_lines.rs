//! How much generated code there is to read for each bean.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::harness::Harness;
use super::report::{Comparison, Quantity, Target};

const BEANS: usize = 1_000;

pub(super) fn run(harness: &mut Harness) -> Result<Vec<Comparison>> {
    let lines = count_lines(&harness.application(BEANS)?.generated_directory())?;
    Ok(vec![Comparison {
        work: (
            "generated Rust for each of 1,000 beans",
            Quantity(lines as f64 / BEANS as f64, "lines"),
        ),
        beside: ("budget", Quantity(25.0, "lines")),
        target: Target::AtMost(1.0),
    }])
}

/// Every line of every Rust file, comments and blank lines included.
fn count_lines(directory: &Path) -> Result<usize> {
    let mut lines = 0;
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        if path.is_dir() {
            lines += count_lines(&path)?;
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            lines += fs::read_to_string(path)?.lines().count();
        }
    }
    Ok(lines)
}
