//! Making a package from each template, and running it.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{Scratch, cargo, output};

pub(super) const ALL: [Template; 2] = [Template::Service, Template::Agent];

#[derive(Clone, Copy)]
pub(super) enum Template {
    Service,
    Agent,
}

impl Template {
    /// Runs `spice new` in `folder`, and returns the package's folder.
    pub(super) fn create(self, scratch: &Scratch, folder: &Path) -> Result<PathBuf> {
        let template = match self {
            Self::Service => "service",
            Self::Agent => "agent",
        };
        let name = format!("new-{template}");
        output(
            scratch
                .spice(folder)
                .args(["new", &name, "--template", template]),
        )?;
        Ok(folder.join(name))
    }

    /// Has `spice run` give the answer that the template's README promises.
    pub(super) fn run(self, scratch: &Scratch, project: &Path) -> Result<()> {
        let (answer, expected) = match self {
            Self::Service => (greeting(scratch, project)?, "\r\n\r\nHello, Ada!"),
            Self::Agent => (
                output(scratch.spice(project).args(["run", "--", "Any saffron?"]))?,
                "\nThere are 2 jars of saffron.\n",
            ),
        };
        ensure!(answer.ends_with(expected), "it answered {answer:?}");
        Ok(())
    }
}

fn greeting(scratch: &Scratch, project: &Path) -> Result<String> {
    let mut spice = scratch.spice(project);
    spice.args(["run", "--", "--set", "spice.http.address=127.0.0.1:0"]);
    let mut server = spice.stderr(Stdio::piped()).spawn()?;
    let mut log = BufReader::new(server.stderr.take().context("there is no log")?).lines();
    let mut ask = || {
        let address = (log.by_ref().map_while(Result::ok))
            .inspect(|line| eprintln!("{line}"))
            .find_map(|line| {
                let (_, rest) = line.split_once("listening on http://")?;
                rest.split(['"', ' ']).next().map(str::to_owned)
            });
        let mut stream = TcpStream::connect(address.context("the service did not start")?)?;
        stream.write_all(b"GET /hello/Ada HTTP/1.0\r\n\r\n")?;
        let mut response = String::new();
        stream.read_to_string(&mut response)?;
        Ok(response)
    };
    let response = ask();
    server.kill()?;
    server.wait()?;
    response
}

/// The package's own test passes, and clippy finds nothing.
pub(super) fn test_and_lint(project: &Path) -> Result<()> {
    output(cargo(project).args(["test", "--quiet", "--test", "*"]))?;
    output(cargo(project).args(["clippy", "--all-targets", "--", "-D", "warnings"]))?;
    Ok(())
}

/// Every crate with a name like ours has `origin` in its id, and no patch is left over.
pub(super) fn expect_origin(project: &Path, origin: &str) -> Result<()> {
    let metadata = output(cargo(project).args(["metadata", "--locked", "--format-version=1"]))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let packages = metadata["packages"].as_array().into_iter().flatten();
    let ours: Vec<&str> = packages
        .filter(|package| {
            let name = package["name"].as_str();
            name.is_some_and(|name| name.starts_with("spicekit"))
        })
        .filter_map(|package| package["id"].as_str())
        .collect();
    ensure!(
        !ours.is_empty() && ours.iter().all(|id| id.contains(origin)),
        "not all of these are from `{origin}`: {ours:#?}"
    );
    let locked = fs::read_to_string(project.join("Cargo.lock"))?;
    ensure!(!locked.contains("patch.unused"), "a patch is not used");
    Ok(())
}
