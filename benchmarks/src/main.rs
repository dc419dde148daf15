//! The measurements of `cargo xtask bench` that happen inside one process.
//!
//! Each command checks the work that it does, and prints its figures as JSON, if it has any. To
//! add one, write a module with a `run` function, list it here, and read it from a row in
//! `xtask/src/bench`.

mod agent;
#[cfg(feature = "rig")]
mod pairs;

use anyhow::{Result, bail};

const USAGE: &str = "the commands are:
  agent-time                     (needs the feature `rig`)
  agent-memory RUNS
  agent-repeat spicekit|rig text|tool awaited|streamed RUNS";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        #[cfg(feature = "rig")]
        ["agent-time"] => agent::time::run().await,
        ["agent-memory", runs] => agent::memory::run(runs.parse()?).await,
        ["agent-repeat", side, work, delivery, runs] => {
            agent::repeat::run(side, work.parse()?, delivery.parse()?, runs.parse()?).await
        }
        _ => bail!(USAGE),
    }
}
