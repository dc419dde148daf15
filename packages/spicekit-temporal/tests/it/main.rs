//! The package, mostly against a real server: run `cargo xtask services temporal`.

mod approvals;
mod cluster;
mod crashes;
mod runs;
mod setup;
