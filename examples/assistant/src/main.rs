//! Runs the assistant on a terminal, or serves it over HTTP.

use assistant::{cli::QuietLog, spicegen::Components};

#[spicekit::application(stack = assistant::agent::Ai)]
fn main() -> std::process::ExitCode {
    spicekit::Command::<Components>::main_with(|builder| builder.log(QuietLog))
}
