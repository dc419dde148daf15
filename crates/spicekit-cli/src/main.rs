//! The `spice` command.

fn main() -> std::process::ExitCode {
    spicekit_cli::main()
}
