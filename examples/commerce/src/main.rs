//! Serves the shop over HTTP.

#[spicekit::application(stack = commerce::platform::Platform)]
#[spicekit::logging]
#[spicekit::management(
    expose = [health, liveness, readiness, info, metrics, configprops, openapi, modules]
)]
fn main() -> std::process::ExitCode {
    commerce::spicegen::main()
}
