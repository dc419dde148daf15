//! Serves the helpdesk over HTTP.

#[spicekit::application(stack = helpdesk::support::Platform)]
#[spicekit::logging]
#[spicekit::schema(of = spicekit::agent::ApprovalId, like = String)]
#[spicekit::schema(of = spicekit::agent::UncertainId, like = String)]
fn main() -> std::process::ExitCode {
    helpdesk::spicegen::main()
}
