//! `spice verify` with no cache, beside the questions that it cannot avoid asking.

use std::fs;
use std::process::Command;

use anyhow::Result;

use super::harness::{Harness, command_in, repository};
use super::report::{Comparison, Quantity, Target};
use super::sampling::{Sample, interleave, sample};

pub(super) fn run(harness: &mut Harness) -> Result<Vec<Comparison>> {
    let directory = repository().join("examples/commerce");
    let target = repository().join("target/bench/commerce");
    let time = |mut command: Command| sample(command.env("CARGO_TARGET_DIR", &target), 0);
    let verify = || {
        let cache = target.join("spice");
        if cache.exists() {
            fs::remove_dir_all(cache)?;
        }
        let mut spice = harness.spice_in(&directory)?;
        spice.arg("verify");
        Ok(time(spice)?.0)
    };

    let rustc = |arguments: &[&str]| {
        let mut rustc = command_in("rustc".as_ref(), &directory);
        rustc.args(arguments);
        rustc
    };
    let cargo = |arguments: &[&str]| {
        let mut cargo = command_in(env!("CARGO").as_ref(), &directory);
        cargo.args(arguments).args(["--offline", "--color=never"]);
        cargo
    };
    let (_, host) = time(rustc(&["--print=host-tuple"]))?;
    let filter = format!("--filter-platform={}", host.trim());
    let platform = format!("--target={}", host.trim());
    let questions = || {
        let commands = [
            cargo(&["metadata", &filter, "--format-version=1"]),
            cargo(&[
                "tree",
                "--edges=normal",
                "--prefix=depth",
                "--format=|{f}|{p}|",
                &platform,
                "--package=commerce",
            ]),
            rustc(&["--print=cfg", &platform, "-Cdebug-assertions=true"]),
        ];
        let mut total = Sample::default();
        for command in commands {
            total.time += time(command)?.0.time;
        }
        Ok(total)
    };

    let [verify, questions] = interleave(harness.runs, [&verify, &questions])?;
    Ok(vec![Comparison {
        work: (
            "verify, commerce, with no cache",
            Quantity::time(verify.time),
        ),
        beside: (
            "cargo metadata, cargo tree and rustc --print cfg",
            Quantity::time(questions.time),
        ),
        target: Target::AtMost(2.0),
    }])
}
