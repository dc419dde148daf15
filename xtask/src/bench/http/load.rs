//! Starts a server on loopback, and loads it with wrk.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::platform::{Core, interrupt, spawn_on};

const NEW_ORDER: &str = r#"{"product":"saffron","quantity":2}"#;
const ORDER: &str = r#"{"id":7,"product":"saffron","quantity":2}"#;
const PATIENCE: Duration = Duration::from_secs(10);

/// wrk takes no duration under a second, so it is interrupted. It notices at its next tenth of a
/// second, which makes a slice of 0.2 s.
const INTERRUPT_AFTER: Duration = Duration::from_millis(150);

#[derive(Clone, Copy)]
pub(super) enum Work {
    Get,
    Post,
}

impl Work {
    fn method_path_and_body(self) -> [&'static str; 3] {
        match self {
            Self::Get => ["GET", "/orders/7", ""],
            Self::Post => ["POST", "/orders/new", NEW_ORDER],
        }
    }

    /// Has wrk send this work, and print a line when it is about to.
    fn script(self) -> Result<NamedTempFile> {
        let [method, _, body] = self.method_path_and_body();
        let mut script = NamedTempFile::new()?;
        writeln!(script, "function init() print('ready') io.flush() end")?;
        writeln!(script, "wrk.method = '{method}'")?;
        if !body.is_empty() {
            writeln!(script, "wrk.body = '{body}'")?;
            writeln!(script, "wrk.headers['Content-Type'] = 'application/json'")?;
        }
        Ok(script)
    }
}

/// A server's process, which ends when this is dropped.
pub(super) struct Server {
    process: Child,
    port: u16,
    work: Work,
    script: NamedTempFile,
}

impl Server {
    /// Starts a server, checks its answer to `work`, and warms it with one slice.
    pub(super) fn start(binary: &Path, kind: &str, work: Work) -> Result<Self> {
        let (log, script) = (NamedTempFile::new()?, work.script()?);
        let mut command = Command::new(binary);
        command
            .env("SERVER", kind)
            .env("SPICE_HTTP_ADDRESS", "127.0.0.1:0")
            // One thread each for the server and for wrk, so that two cores are enough.
            .env("TOKIO_WORKER_THREADS", "1")
            .stdin(Stdio::null())
            .stdout(log.as_file().try_clone()?)
            .stderr(log.as_file().try_clone()?);
        let mut server = Self {
            process: spawn_on(Core::Server, &mut command)?,
            port: 0,
            work,
            script,
        };
        let start = Instant::now();
        loop {
            let output = fs::read_to_string(log.path())?;
            if let Some(port) = announced_port(&output) {
                server.port = port;
                server.check_answer()?;
                server.slice()?;
                return Ok(server);
            }
            ensure!(
                start.elapsed() < PATIENCE,
                "the {kind} server did not start:\n{output}"
            );
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// Requests a second, during one short slice of load.
    pub(super) fn slice(&self) -> Result<f64> {
        let [_, path, _] = self.work.method_path_and_body();
        let mut wrk = Command::new("wrk");
        wrk.args(["--threads=1", "--connections=32", "--duration=1s"])
            .arg("--script")
            .arg(self.script.path())
            .arg(format!("http://127.0.0.1:{}{path}", self.port))
            .stdout(Stdio::piped());
        let mut wrk = spawn_on(Core::Client, &mut wrk)?;
        let mut output = BufReader::new(wrk.stdout.take().context("wrk has no output")?);
        let mut report = String::new();
        output.read_line(&mut report)?;
        std::thread::sleep(INTERRUPT_AFTER);
        interrupt(&wrk)?;
        output.read_to_string(&mut report)?;
        let status = wrk.wait()?;
        ensure!(status.success(), "wrk ended with {status}:\n{report}");
        rate(&report)
    }

    /// A server that gave less than the others would seem faster.
    fn check_answer(&self) -> Result<()> {
        let [method, path, body] = self.work.method_path_and_body();
        let mut socket = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port))?;
        socket.set_read_timeout(Some(PATIENCE))?;
        let request = format!(
            "{method} {path} HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\
             content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        );
        socket.write_all(request.as_bytes())?;
        let mut answer = String::new();
        socket.read_to_string(&mut answer)?;
        let is_right = answer.starts_with("HTTP/1.1 200 ") && answer.ends_with(ORDER);
        ensure!(is_right, "{method} {path} got a wrong answer:\n{answer}");
        Ok(())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // These fail only if the process has ended already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn announced_port(output: &str) -> Option<u16> {
    let (_, rest) = output.split_once("listening on http://127.0.0.1:")?;
    // A line that is still being written has nothing after its digits.
    let (port, _) = rest.split_once(|character: char| !character.is_ascii_digit())?;
    port.parse().ok()
}

fn rate(report: &str) -> Result<f64> {
    let has_failures = report.contains("Non-2xx") || report.contains("Socket errors");
    ensure!(!has_failures, "some requests failed:\n{report}");
    let rate = report
        .lines()
        .find_map(|line| line.strip_prefix("Requests/sec:"));
    let rate = rate.and_then(|rate| rate.trim().parse().ok());
    rate.with_context(|| format!("wrk gave no rate:\n{report}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_with_failed_requests_has_no_rate() {
        let report = "Requests/sec:  91234.50\nTransfer/sec:     12.1MB\n";
        assert_eq!(rate(report).ok(), Some(91234.5));
        assert!(rate(&format!("  Non-2xx or 3xx responses: 3\n{report}")).is_err());
    }
}
