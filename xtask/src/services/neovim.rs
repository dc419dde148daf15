//! Headless Neovim as the client of `spice lsp`, set up as docs/editors.md says.

use anyhow::Result;

use super::{cargo_test, conda, execute};

const PACKAGE: &str = "nvim=0.12.2";

/// Selects the ignored tests that need this component.
pub(super) const TESTS: &str = "lsp::neovim::";

pub(super) fn run() -> Result<()> {
    let neovim = conda::program(PACKAGE, "nvim")?;
    let mut tests = cargo_test();
    tests.args(["--", "--ignored", TESTS]);
    execute(tests.env("SPICEKIT_TEST_NEOVIM", neovim.get_program()))
}
