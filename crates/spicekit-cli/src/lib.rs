//! The `spice` command.
//!
//! It is a library only so that tests can reach its parts. Its Rust API is internal, and any
//! release may change it.

mod analysis;
mod arguments;
mod cargo;
mod commands;
pub mod diagram;
mod failure;
mod fixing;
mod generation;
mod launch;
mod library_wiring;
mod process_group;
pub mod rendering;
mod scaffold;
mod shell;
mod signals;
pub mod writing;

use std::process::ExitCode;

use clap::Parser;

use crate::arguments::Arguments;
use crate::shell::Shell;

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let mut shell = Shell::new(arguments.color, arguments.quiet);
    match arguments.command.execute(&mut shell) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(&mut shell),
    }
}
