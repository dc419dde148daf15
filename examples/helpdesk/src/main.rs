//! Serves the helpdesk over HTTP.

#[spicekit::application(stack = helpdesk::support::Platform)]
#[spicekit::logging]
fn main() -> std::process::ExitCode {
    helpdesk::spicegen::main()
}
