//! What kind of program is running the macros.

use std::env;
use std::path::Path;
use std::sync::LazyLock;

/// Whether this is an editor's macro server. It expands unsaved text, and keeps an expansion
/// until the call changes, so nothing that it says about files on disk would stay true. The
/// editor's `cargo check` still runs rustc.
pub(crate) fn is_editor() -> bool {
    static IS_EDITOR: LazyLock<bool> = LazyLock::new(|| {
        let program = env::current_exe().unwrap_or_default();
        program
            .file_name()
            .is_some_and(|name| name.to_string_lossy().contains("rust-analyzer"))
    });
    *IS_EDITOR
}

/// Whether rustdoc is compiling an example, alone or merged with others into a file of its own.
pub(crate) fn is_doc_test() -> bool {
    env::var_os("UNSTABLE_RUSTDOC_TEST_PATH").is_some()
        || env::args_os().any(|argument| {
            let name = Path::new(&argument).file_name().unwrap_or_default();
            name.to_string_lossy().starts_with("doctest_bundle")
        })
}
