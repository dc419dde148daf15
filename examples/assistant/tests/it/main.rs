//! Tests of the assistant: its tools, its routes without a socket, and the program.

mod ask;
#[cfg(unix)]
mod commands;
mod files;
mod folder;
mod http;
#[cfg(unix)]
mod journal;
mod mcp;
mod mock;
mod program;
mod real_model;
#[cfg(unix)]
mod recovery;
#[cfg(unix)]
mod terminal;
