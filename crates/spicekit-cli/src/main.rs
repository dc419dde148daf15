//! The `spice` command.

/// Analysis makes many small allocations and then exits. This allocator serves them from large
/// pages, which spares most of the page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    spicekit_cli::main()
}
