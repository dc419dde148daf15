//! Tests of the assistant: its tools, its routes without a socket, and the program.

mod ask;
#[cfg(unix)]
mod commands;
mod files;
mod folder;
mod http;
mod mock;
mod program;
mod real_model;
#[cfg(unix)]
mod terminal;
