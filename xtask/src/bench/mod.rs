//! `cargo xtask bench`: each row sets Spicekit beside something else, measured in the same run.
//!
//! To add a row, write a file with a `run` function and list it in `ROWS`. Work that is
//! measured inside one process goes in `benchmarks/`, and its row reads what that program prints.

mod agent;
mod agent_memory;
mod builds;
mod generate_check;
mod generated_lines;
mod harness;
mod http;
mod journal_growth;
mod lsp;
mod report;
mod sampling;
mod scaling;
mod start;
mod synthetic;
mod verify;
mod verify_cold;

use std::num::NonZero;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use harness::Harness;
use report::Comparison;

type Row = (&'static str, fn(&mut Harness) -> Result<Vec<Comparison>>);

const ROWS: &[Row] = &[
    ("verify", verify::run),
    ("generate-check", generate_check::run),
    ("verify-cold", verify_cold::run),
    ("lsp", lsp::run),
    ("scaling", scaling::run),
    ("generated-lines", generated_lines::run),
    ("dev-build", builds::dev),
    ("release-build", builds::release),
    ("start-and-calls", start::beside_twin),
    ("wiring-peers", start::beside_peers),
    ("http", http::run),
    ("agent", agent::run),
    ("agent-memory", agent_memory::run),
    ("journal-growth", journal_growth::run),
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only the rows whose names contain one of these.
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// How many times to measure each side of a row that times a command.
    #[arg(long, default_value = "15")]
    runs: NonZero<usize>,
    /// Measure this `spice` binary instead of a fresh release build.
    #[arg(long, value_name = "PATH")]
    spice: Option<PathBuf>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let rows = select(&options.filters)?;
    let mut harness = Harness::new(options.spice.as_deref(), options.runs)?;
    let mut comparisons = Vec::new();
    for (name, row) in rows {
        eprintln!("{:>12} {name}", "Measuring");
        comparisons.extend(row(&mut harness).with_context(|| format!("the row `{name}` failed"))?);
    }
    print!("{}", report::table(&comparisons));
    println!(
        "\nUnless it says otherwise, a figure is a median. docs/performance.md gives each row's method."
    );
    Ok(())
}

fn select(filters: &[String]) -> Result<Vec<&'static Row>> {
    let names = || ROWS.iter().map(|(name, _)| *name);
    if let Some(filter) = filters
        .iter()
        .find(|filter| !names().any(|name| name.contains(*filter)))
    {
        bail!(
            "no row matches `{filter}`; the rows are {}",
            names().collect::<Vec<_>>().join(", ")
        );
    }
    let is_selected =
        |(name, _): &&Row| filters.is_empty() || filters.iter().any(|filter| name.contains(filter));
    Ok(ROWS.iter().filter(is_selected).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filters_pick_rows_and_an_idle_filter_is_an_error() {
        let names = |filters: &[&str]| {
            let filters: Vec<_> = filters.iter().map(|filter| filter.to_string()).collect();
            let rows = select(&filters).ok()?;
            Some(rows.iter().map(|(name, _)| *name).collect::<Vec<_>>())
        };
        assert_eq!(names(&[]).unwrap().len(), ROWS.len());
        assert_eq!(
            names(&["-lines", "scaling"]).unwrap(),
            ["scaling", "generated-lines"]
        );
        assert_eq!(names(&["scaling", "misspelt"]), None);
    }
}
