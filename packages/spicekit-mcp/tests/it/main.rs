//! The package against servers that the tests start.

mod calls;
mod config;
mod fixture;
mod harness;
mod official_mcp;
mod over_http;
mod plans;
#[cfg(unix)]
mod processes;
mod serving;
