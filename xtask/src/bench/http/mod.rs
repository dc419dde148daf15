//! The throughput of a generated route, beside hand-written axum.
//!
//! A machine's speed drifts within seconds, and two processes of one binary differ a little. So a
//! round has its servers take turns in short slices, and each round starts new ones. Every
//! comparison takes one pair of figures from each round.

mod load;
mod platform;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::harness::{Harness, repository};
use super::report::{Comparison, Quantity, Target};
use super::sampling::sample;
use load::{Server, Work};

const ROUNDS: usize = 10;
/// For each server in each round. It is even, so that both orders count equally.
const SLICES: usize = 16;

/// The servers of a round. Those that a target compares are neighbours.
const SERVERS: [(&str, Work); 6] = [
    ("generated", Work::Post),
    ("hand-written", Work::Post),
    ("generated", Work::Get),
    ("hand-written", Work::Get),
    ("hand-written", Work::Get),
    ("bare", Work::Get),
];

pub(super) fn run(harness: &mut Harness) -> Result<Vec<Comparison>> {
    let binary = build(harness)?;
    let rounds: Vec<_> = (0..ROUNDS).map(|_| round(&binary)).collect::<Result<_>>()?;
    let [generated_post, axum_post, generated, axum, control, bare] =
        std::array::from_fn(|server| Vec::from_iter(rounds.iter().map(|rates| rates[server])));
    let (same, at_least) = ("axum, same middleware", Target::AtLeast(0.97));
    let bare = ("bare axum", &*bare);
    Ok(vec![
        compare(
            ("GET, generated route", &generated),
            (same, &axum),
            at_least,
        ),
        compare(
            ("POST, generated route", &generated_post),
            (same, &axum_post),
            at_least,
        ),
        compare(
            ("GET, control: axum", &control),
            ("itself", &axum),
            Target::None,
        ),
        compare(
            ("GET, axum with the default middleware", &axum),
            bare,
            Target::None,
        ),
        compare(("GET, generated route", &generated), bare, Target::None),
    ])
}

/// The requests a second of each of [`SERVERS`].
fn round(binary: &Path) -> Result<Vec<f64>> {
    let servers = SERVERS
        .iter()
        .map(|&(kind, work)| Server::start(binary, kind, work));
    let servers = servers.collect::<Result<Vec<_>>>()?;
    mean_of_slices(servers.len(), |server| servers[server].slice())
}

/// Goes through the sides forwards and backwards in turn, so that a steady drift favours none.
fn mean_of_slices(sides: usize, mut slice: impl FnMut(usize) -> Result<f64>) -> Result<Vec<f64>> {
    let mut means = vec![0.0; sides];
    for side in (0..sides)
        .chain((0..sides).rev())
        .cycle()
        .take(sides * SLICES)
    {
        means[side] += slice(side)? / SLICES as f64;
    }
    Ok(means)
}

type Rates<'a> = (&'static str, &'a [f64]);

fn compare(work: Rates<'_>, beside: Rates<'_>, target: Target) -> Comparison {
    let [measured, other] = median_pair(work.1, beside.1).map(|rate| Quantity(rate / 1e3, "k/s"));
    Comparison {
        work: (work.0, measured),
        beside: (beside.0, other),
        target,
    }
}

/// The pair with the median ratio, and the lower of the two in the middle.
fn median_pair(work: &[f64], beside: &[f64]) -> [f64; 2] {
    let mut pairs = Vec::from_iter(work.iter().zip(beside).map(|(one, other)| [*one, *other]));
    pairs.sort_by(|one, other| (one[0] / one[1]).total_cmp(&(other[0] / other[1])));
    pairs[(pairs.len() - 1) / 2]
}

/// Writes the servers' package under `target/bench`, generates its wiring, and builds it.
fn build(harness: &Harness) -> Result<PathBuf> {
    let directory = repository().join("target/bench/http");
    let sources = directory.join("src");
    // Wiring left by another build of `spice` may be in a form that this one refuses to replace.
    if sources.exists() {
        fs::remove_dir_all(&sources)?;
    }
    fs::create_dir_all(&sources)?;
    fs::write(sources.join("main.rs"), include_str!("servers.rs"))?;
    fs::write(directory.join("Cargo.toml"), manifest()?)?;
    fs::copy(
        repository().join("Cargo.lock"),
        directory.join("Cargo.lock"),
    )?;
    sample(harness.spice_in(&directory)?.arg("generate"), 0)?;
    let target = directory.join("target");
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["build", "--release"])
        .current_dir(&directory)
        .env("CARGO_TARGET_DIR", &target);
    ensure!(cargo.status()?.success(), "the servers do not compile");
    Ok(target.join(format!("release/servers{}", std::env::consts::EXE_SUFFIX)))
}

fn manifest() -> Result<String> {
    // A JSON string is a TOML string too.
    let path = serde_json::to_string(&repository().join("crates/spicekit"))?;
    Ok(format!(
        r#"[package]
name = "servers"
version = "0.1.0"
edition = "2024"
publish = false

[dependencies]
axum = {{ version = "0.8", default-features = false }}
garde = {{ version = "0.23", features = ["derive"] }}
serde = {{ version = "1", features = ["derive"] }}
spicekit = {{ path = {path}, features = ["web"] }}
tokio = "1"

[workspace]
"#
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_steady_drift_favours_no_side() {
        let mut speed = 0.0;
        let means = mean_of_slices(3, |_| {
            speed += 1.0;
            Ok(speed)
        });
        assert_eq!(means.unwrap(), [24.5; 3]);
    }

    #[test]
    fn the_median_is_the_lower_middle_pair_by_ratio() {
        let pair = median_pair(&[1.0, 30.0, 9.0, 8.0], &[2.0, 10.0, 10.0, 4.0]);
        assert_eq!(pair, [9.0, 10.0]);
    }
}
