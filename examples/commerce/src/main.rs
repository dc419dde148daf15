//! Serves the shop over HTTP.

#[spicekit::application]
fn main() -> std::process::ExitCode {
    commerce::spicegen::main()
}
