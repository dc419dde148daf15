//! A Redis server on loopback, which saves nothing.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::services::server::{Server, free_port};

/// Gives the server and its URL.
pub(super) fn start(folder: &Path, log: &Path) -> Result<(Server, String)> {
    let port = free_port()?;
    let mut command = Command::new("redis-server");
    command.args(["--bind", "127.0.0.1", "--port", &port, "--save", ""]);
    let server = Server::start(command.current_dir(folder), log, "Ready to accept")
        .context("Redis is needed; on Debian that is redis-server")?;
    Ok((server, format!("redis://127.0.0.1:{port}")))
}
