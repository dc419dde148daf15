//! The tests of spicekit-temporal, which is a workspace of its own, against Temporal's development
//! server.

use anyhow::Result;

use super::server::{Server, free_port};
use super::{cargo_test, conda, execute, repository, storage};

const PACKAGE: &str = "temporalio-cli=1.7.0";

pub(super) fn run() -> Result<()> {
    let test = || {
        let mut command = cargo_test();
        command.current_dir(repository().join("packages/spicekit-temporal"));
        command.arg("--locked");
        command
    };
    execute(test().arg("--no-run"))?;

    let mut temporal = conda::program(PACKAGE, "temporal")?;
    let port = free_port()?;
    temporal
        .args(["server", "start-dev", "--headless", "--ip", "127.0.0.1"])
        .args(["--port", &port])
        .env("TEMPORAL_VERSION_CHECK_DISABLED", "1");
    let log = storage()?.join("temporal.log");
    let _server = Server::start(&mut temporal, &log, "Server:")?;

    // The tests mostly wait for timeouts, so more of them run at once than there are cores.
    execute(
        test()
            .args(["--", "--include-ignored", "--test-threads=6"])
            .env(
                "SPICEKIT_TEST_TEMPORAL_URL",
                format!("http://127.0.0.1:{port}"),
            ),
    )
}
