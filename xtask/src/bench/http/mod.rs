//! The throughput of a generated route, beside hand-written axum.

mod load;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use super::harness::{Harness, repository};
use super::report::{Comparison, Quantity, Target};
use super::sampling::sample;
use load::{Server, Work};

const PAIRS: usize = 10;

const GENERATED: &str = "generated";
const HAND_WRITTEN: &str = "hand-written";
const BARE: &str = "bare";

pub(super) fn run(harness: &mut Harness) -> Result<Vec<Comparison>> {
    let binary = build(harness)?;
    let compare = |work, (name, server), (other_name, other), target| {
        let throughput = |kind| Server::start(&binary, kind)?.throughput(work);
        let [measured, beside] = median_pair([&|| throughput(server), &|| throughput(other)])?;
        Ok(Comparison {
            work: (name, Quantity(measured / 1e3, "k/s")),
            beside: (other_name, Quantity(beside / 1e3, "k/s")),
            target,
        })
    };
    let axum = ("axum, same middleware", HAND_WRITTEN);
    let (bare, at_least) = (("bare axum", BARE), Target::AtLeast(0.97));
    [
        (
            Work::Get,
            ("GET, generated route", GENERATED),
            axum,
            at_least,
        ),
        (
            Work::Post,
            ("POST, generated route", GENERATED),
            axum,
            at_least,
        ),
        (
            Work::Get,
            ("GET, control: axum", HAND_WRITTEN),
            ("itself", HAND_WRITTEN),
            Target::None,
        ),
        (
            Work::Get,
            ("GET, axum with the default middleware", HAND_WRITTEN),
            bare,
            Target::None,
        ),
        (
            Work::Get,
            ("GET, generated route", GENERATED),
            bare,
            Target::None,
        ),
    ]
    .into_iter()
    .map(|(work, server, other, target)| compare(work, server, other, target))
    .collect()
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

/// The pair with the median ratio, and the lower of the two in the middle. The sides take turns at
/// going first, so that a drift in the machine's speed favours neither.
fn median_pair(sides: [&dyn Fn() -> Result<f64>; 2]) -> Result<[f64; 2]> {
    let mut pairs = [[0.0; 2]; PAIRS];
    for (round, pair) in pairs.iter_mut().enumerate() {
        for side in [round % 2, 1 - round % 2] {
            pair[side] = sides[side]()?;
        }
    }
    pairs.sort_by(|one, other| (one[0] / one[1]).total_cmp(&(other[0] / other[1])));
    Ok(pairs[(PAIRS - 1) / 2])
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn sides_take_turns_at_going_first_and_a_pair_stays_together() {
        let calls = Cell::new(0.0);
        let side = || Ok(calls.replace(calls.get() + 1.0) + 1.0);
        // The ratios below one are 1/2, 5/6, 9/10, 13/14 and 17/18.
        assert_eq!(median_pair([&side, &side]).unwrap(), [17.0, 18.0]);
    }
}
