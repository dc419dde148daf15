//! Has schemathesis hold the running commerce to the document that it serves.

use std::fs;

use anyhow::{Context, Result};

use super::{commerce::Commerce, execute, python, repository};

pub(super) fn run() -> Result<()> {
    let mut schemathesis = python::tool("schemathesis")?;
    let inputs = repository().join("xtask/services");
    // What an earlier run left there could change this one.
    let scratch = tempfile::tempdir()?;
    let log = repository().join("target/services/commerce.log");
    let database = scratch.path().join("commerce.db");
    let commerce = Commerce::start(&database, fs::File::create(&log)?)?;
    schemathesis
        .current_dir(&scratch)
        .env(
            "TOKEN",
            commerce.token("orders:read,orders:write,stock:write")?,
        )
        .env("SCHEMATHESIS_HOOKS", inputs.join("checks.py"))
        .env("no_proxy", "127.0.0.1")
        .arg("--config-file")
        .arg(inputs.join("schemathesis.toml"))
        .arg("run")
        .arg(format!("http://{}/actuator/openapi", commerce.address));
    execute(&mut schemathesis).with_context(|| format!("the shop's log is {}", log.display()))
}
