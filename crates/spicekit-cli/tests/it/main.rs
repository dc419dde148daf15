//! Tests of the `spice` command and its parts.

mod annotations;
mod commands;
mod composition;
#[cfg(unix)]
mod developing;
mod explaining;
mod fixing;
mod frozen;
mod generated_folder;
mod interruption;
mod lsp;
mod merges;
mod module_tests;
mod modules;
mod pictures;
mod project;
mod real_viewers;
mod refusals;
mod rendering;
#[cfg(unix)]
mod running;
mod secrets;
mod stacks;
mod staleness;
mod templates;
mod third_party;
mod tutorial;
mod writing;
