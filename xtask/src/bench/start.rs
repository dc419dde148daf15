//! How soon an application answers, and how fast its beans call each other, in each wiring.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::harness::Harness;
use super::report::{Comparison, Quantity, Target};
use super::sampling::median;
use super::synthetic::{Twins, Wiring};

/// A start takes milliseconds, and varies much.
const STARTS_IN_A_RUN: usize = 20;
/// Enough that the request which asks for them costs nothing beside them.
const CALLS: u64 = 1_000_000;

pub(super) fn beside_twin(harness: &mut Harness) -> Result<Vec<Comparison>> {
    let work = [
        "start to first answer, 1,000 beans",
        "injected calls, 1,000 beans",
    ];
    let twin = (Wiring::ByHand, "hand-wired twin");
    compare(harness, 1_000, work, twin, Target::AtMost(1.1))
}

/// At a smaller size, since a shaku module of 1,000 beans takes too long to compile.
pub(super) fn beside_peers(harness: &mut Harness) -> Result<Vec<Comparison>> {
    let work = [
        "start to first answer, 100 beans",
        "injected calls, 100 beans",
    ];
    let mut comparisons = Vec::new();
    for peer in [(Wiring::Shaku, "shaku 0.6"), (Wiring::Nject, "nject 0.5")] {
        comparisons.extend(compare(harness, 100, work, peer, Target::None)?);
    }
    Ok(comparisons)
}

fn compare(
    harness: &Harness,
    beans: usize,
    work: [&'static str; 2],
    (other, name): (Wiring, &'static str),
    target: Target,
) -> Result<Vec<Comparison>> {
    let twins = harness.twins(beans)?;
    let wirings = [Wiring::Generated, other];
    for wiring in wirings {
        let status = twins.build(wiring, "release").status()?;
        ensure!(status.success(), "Cargo failed");
    }
    let runs = harness.runs.get();
    let starts = medians(&twins, wirings, runs * STARTS_IN_A_RUN, starter(&twins))?;
    let calls = medians(&twins, wirings, runs, caller(&twins))?;
    let figures = [
        starts.map(|time| Quantity(time.as_secs_f64() * 1e6, "us")),
        calls.map(|time| Quantity(time.as_secs_f64() * 1e9 / CALLS as f64, "ns")),
    ];
    let comparison = |(work, [ours, theirs]): (_, [_; 2])| Comparison {
        work: (work, ours),
        beside: (name, theirs),
        target,
    };
    Ok(work.into_iter().zip(figures).map(comparison).collect())
}

fn starter(twins: &Twins) -> impl Fn(&Path) -> Result<Duration> {
    let request = twins.request(10);
    move |program| {
        let start = Instant::now();
        let server = Server::start(program)?;
        server.ask(&request)?;
        Ok(start.elapsed())
    }
}

fn caller(twins: &Twins) -> impl Fn(&Path) -> Result<Duration> {
    let request = twins.request(CALLS);
    move |program| {
        let server = Server::start(program)?;
        server.ask(&request)?;
        let start = Instant::now();
        server.ask(&request)?;
        Ok(start.elapsed())
    }
}

/// The sides take turns at going first, and a first round that only warms caches is left out.
fn medians<const SIDES: usize>(
    twins: &Twins,
    wirings: [Wiring; SIDES],
    rounds: usize,
    time: impl Fn(&Path) -> Result<Duration>,
) -> Result<[Duration; SIDES]> {
    let mut times = [const { Vec::new() }; SIDES];
    for round in 0..=rounds {
        for side in (0..SIDES).map(|turn| (round + turn) % SIDES) {
            times[side].push(time(&twins.release_program(wirings[side]))?);
        }
    }
    Ok(times.map(|times| median(times.into_iter().skip(1))))
}

/// A running application, which ends when this is dropped.
struct Server {
    process: Child,
    /// Stays open, so that the application can go on writing.
    log: BufReader<ChildStderr>,
    address: String,
}

impl Server {
    fn start(program: &Path) -> Result<Self> {
        let mut process = Command::new(program)
            .envs(["ADDRESS", "SPICE_HTTP_ADDRESS"].map(|name| (name, "127.0.0.1:0")))
            .stdin(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .with_context(|| format!("could not run {}", program.display()))?;
        let log = BufReader::new(process.stderr.take().context("the log is not a pipe")?);
        let mut server = Self {
            process,
            log,
            address: String::new(),
        };
        let mut log = String::new();
        server.address = loop {
            ensure!(
                server.log.read_line(&mut log)? > 0,
                "{} ended:\n{log}",
                program.display()
            );
            if let Some((_, rest)) = log.split_once("listening on http://") {
                break rest.split_whitespace().take(1).collect();
            }
        };
        Ok(server)
    }

    /// Sends one request, and checks its answer.
    fn ask(&self, (path, expected): &(String, u64)) -> Result<()> {
        let mut stream = TcpStream::connect(&self.address)?;
        let request = format!(
            "GET {path} HTTP/1.1\r\nhost: {}\r\nconnection: close\r\n\r\n",
            self.address
        );
        stream.write_all(request.as_bytes())?;
        let mut answer = String::new();
        stream.read_to_string(&mut answer)?;
        ensure!(
            answer.starts_with("HTTP/1.1 200") && answer.ends_with(&format!("\r\n\r\n{expected}")),
            "`{path}` should give {expected}, but gave:\n{answer}"
        );
        Ok(())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Either fails only if the process has ended already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
