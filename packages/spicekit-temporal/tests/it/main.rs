//! The package, mostly against a real server: run `cargo xtask services temporal`.

mod approvals;
mod cluster;
mod crashes;
#[allow(dead_code, unreachable_pub, unused_variables)]
#[rustfmt::skip] // The block keeps the page's layout.
mod manual;
mod runs;
mod setup;
