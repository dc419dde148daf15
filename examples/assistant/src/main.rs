//! Runs the assistant on a terminal, or serves it over HTTP.

use std::sync::Arc;

use assistant::{
    cli::{McpFile, QuietLog},
    spicegen::Components,
};

#[spicekit::application(stack = assistant::agent::Ai)]
#[spicekit::schema(of = spicekit::agent::ApprovalId, like = String)]
fn main() -> std::process::ExitCode {
    let mcp_file = Arc::new(McpFile::from_arguments(std::env::args_os()));
    // The working folder may be anyone's, so no settings are read from it.
    spicekit::Command::<Components>::main_with_directory(None, |builder| {
        builder
            .log(QuietLog)
            .overrides(|beans| beans.mcp_file.set(mcp_file))
    })
}
