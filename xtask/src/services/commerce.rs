//! The example shop, running on loopback.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;

use anyhow::{Context, Result, bail, ensure};

use super::{cargo_test, repository};

/// The process, which ends when this is dropped.
pub(super) struct Commerce {
    child: Child,
    pub(super) address: String,
    token_address: String,
}

impl Commerce {
    /// Builds and starts the shop on a free port, with stock that does not run out.
    pub(super) fn start(database: &Path, mut log: File) -> Result<Self> {
        let mut command = Command::new(build()?);
        for (name, _) in std::env::vars_os() {
            let is_read = |prefix| name.to_string_lossy().starts_with(prefix);
            if ["SPICE_", "OTEL_", "RUST_LOG"].into_iter().any(is_read) {
                command.env_remove(name);
            }
        }
        let (reader, writer) = io::pipe()?;
        let child = command
            .current_dir(repository().join("examples/commerce"))
            .env("DATABASE_URL", format!("sqlite:{}", database.display()))
            .env("SPICE_HTTP_ADDRESS", "127.0.0.1:0")
            .env("SPICE_INVENTORY_OPENING_STOCK", "1000000000")
            .env("SPICE_PAYMENTS_CARD_LATENCY", "0s")
            .stderr(writer)
            .spawn()?;
        drop(command);
        let mut commerce = Self {
            child,
            address: String::new(),
            token_address: String::new(),
        };
        let (mut reader, mut start) = (BufReader::new(reader), String::new());
        (commerce.address, commerce.token_address) = loop {
            let addresses =
                ["listening on", "any rights from"].map(|words| address_after(words, &start));
            if let [Some(shop), Some(tokens)] = addresses {
                break (shop, tokens);
            }
            if reader.read_line(&mut start)? == 0 {
                bail!("commerce ended before it listened:\n{start}");
            }
        };
        log.write_all(start.as_bytes())?;
        thread::spawn(move || io::copy(&mut reader, &mut log));
        Ok(commerce)
    }

    /// A development token with these scopes, which commas separate.
    pub(super) fn token(&self, scopes: &str) -> Result<String> {
        let mut connection = TcpStream::connect(&self.token_address)?;
        let request = format!("GET /token?scopes={scopes} HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n");
        connection.write_all(request.as_bytes())?;
        let mut response = String::new();
        connection.read_to_string(&mut response)?;
        match response.split_once("\r\n\r\n") {
            Some((head, token)) if head.split(' ').nth(1) == Some("200") => {
                Ok(token.trim().to_owned())
            }
            _ => bail!("commerce gave no development token:\n{response}"),
        }
    }
}

impl Drop for Commerce {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn address_after(words: &str, log: &str) -> Option<String> {
    let (_, rest) = log.split_once(&format!("{words} http://"))?;
    Some(rest.split(['/', '"']).next()?.to_owned())
}

fn build() -> Result<PathBuf> {
    let output = cargo_test()
        .args(["--no-run", "--message-format=json-render-diagnostics"])
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "could not build commerce");
    serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<serde_json::Value>()
        .flatten()
        .filter(|message| message["target"]["name"] == "commerce")
        .filter(|message| message["profile"]["test"] == false)
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("Cargo did not say where it put commerce")
}
