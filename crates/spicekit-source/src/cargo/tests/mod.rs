//! Tests against real Cargo, on small temporary workspaces.

mod caching;
mod failures;
mod fixture;
mod graphs;
mod options;
mod selecting;
