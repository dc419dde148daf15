//! Prints the bytes of a SQLite journal that holds one run of so many turns.
//!
//! `cargo run -p spicekit-journal --example growth -- 1000`

use std::{fs, num::NonZero, sync::Arc};

use serde_json::{Value, json};
use spicekit::{
    Cause,
    agent::{
        Agent, Effect, Limits, ReplaySafety, Reply, RunRequest, ScriptedModel, ToolDefinition,
        ToolResult, tool_fn,
    },
};
use spicekit_journal::SqlJournal;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Cause> {
    let turns = std::env::args().nth(1).ok_or("give a number of turns")?;
    let turns = turns.parse::<NonZero<usize>>()?.get();
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("journal.db");
    let journal = Arc::new(SqlJournal::open_file(&path).await?);

    let definition = ToolDefinition::new(
        "read",
        "Reads a page.",
        json!({ "type": "object" }),
        Effect::ReadOnly,
        ReplaySafety::Safe,
        [],
    )?;
    let read = tool_fn(definition, |_: Value, _| async {
        Ok(ToolResult::text("text ".repeat(100)))
    });
    let calls = (1..turns).map(|page| Reply::call("read", json!({ "page": page })));
    let model = ScriptedModel::new(calls.chain([Reply::text("Done.")]));
    let agent: Agent = Agent::builder("reader")
        .model(Arc::new(model))
        .tool(read)
        .limits(Limits::default().turns(turns).calls(turns))
        .journal(journal.clone())
        .build()?;
    agent.run(RunRequest::new("reader", (), "Read.")).await?;

    // Closing moves the write-ahead log into the file.
    journal.close().await?;
    println!("{}", fs::metadata(path)?.len());
    Ok(())
}
