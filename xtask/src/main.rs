//! Chores of the Spicekit repository.

#[cfg(test)]
mod architecture;
mod bench;
mod differential;
mod install;
mod services;
mod standard_library;

use clap::Parser;

/// Chores of the Spicekit repository.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Measure Spicekit against its speed and size targets.
    Bench(bench::Options),
    /// Have rustc check the name resolver on real crates.
    Differential,
    /// Install `spice` from packages and from git, and run what `spice new` makes with each.
    Install(install::Options),
    /// Test against real components, such as PostgreSQL, a small model, MCP servers and Temporal.
    Services(services::Options),
    /// Rewrite the table of the standard library's names from the toolchain's documentation.
    StandardLibrary(standard_library::Options),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(options) => bench::run(&options),
        Task::Differential => differential::run(),
        Task::Install(options) => install::run(&options),
        Task::Services(options) => services::run(&options),
        Task::StandardLibrary(options) => standard_library::run(&options),
    }
}

/// The Cargo that runs this program, or else the one on the `PATH`. With rustup that is a proxy,
/// which fixes the toolchain; without it, a dependency's own `rust-toolchain.toml` would choose one.
fn cargo_program() -> std::ffi::OsString {
    std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into())
}
