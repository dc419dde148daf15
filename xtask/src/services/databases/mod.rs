//! Runs the ignored tests that need PostgreSQL or Redis.

mod postgres;
mod redis;

use anyhow::{Context, Result};

use self::postgres::Cluster;
use super::{CLAIMED_TESTS, cargo_test, execute, storage};

pub(super) fn run() -> Result<()> {
    execute(cargo_test().arg("--no-run"))?;

    let logs = storage()?;
    let cluster = Cluster::create()?;
    // A test that stops its server runs that one itself.
    let spare = cluster.sibling()?;
    let (_postgres, postgres_url) = cluster.start(&logs.join("postgres.log"))?;
    let redis_folder = tempfile::tempdir()?;
    let (_redis, redis_url) = redis::start(redis_folder.path(), &logs.join("redis.log"))?;

    let mut tests = cargo_test();
    tests
        .args(["--no-fail-fast", "--", "--ignored"])
        .args(CLAIMED_TESTS.iter().flat_map(|filter| ["--skip", filter]))
        .env("SPICEKIT_TEST_POSTGRES_URL", postgres_url)
        .env("SPICEKIT_TEST_REDIS_URL", redis_url)
        .env("SPICEKIT_TEST_POSTGRES_PROGRAM", spare.program("postgres"))
        .env("SPICEKIT_TEST_SPARE_POSTGRES_FOLDER", spare.data());
    execute(&mut tests).with_context(|| format!("the servers' logs are in {}", logs.display()))
}
