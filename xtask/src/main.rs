//! Chores of the Spicekit repository.

mod standard_library;

use clap::Parser;

/// Chores of the Spicekit repository.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Rewrite the table of the standard library's names from the toolchain's documentation.
    StandardLibrary(standard_library::Options),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::StandardLibrary(options) => standard_library::run(&options),
    }
}
