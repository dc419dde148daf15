//! Tests of the `spice` command and its parts.

mod generated_folder;
mod interruption;
mod merges;
mod refusals;
mod rendering;
mod writing;
