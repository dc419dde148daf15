//! Writes the table from which `spicekit-source` resolves names of the standard library.
//!
//! The input is the toolchain's `rust-docs` component. `pages` reads rustdoc's HTML, `exports`
//! walks the stable modules, `table` groups their names by definition, and `proof` has rustc
//! confirm the result before it is written.

mod declaration;
mod exports;
mod pages;
mod platforms;
mod proof;
mod table;

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result, ensure};

const TABLE_FILE: &str = "crates/spicekit-source/src/standard/table.tsv";

/// The options of `cargo xtask standard-library`.
#[derive(clap::Args)]
pub(crate) struct Options {
    /// Fail if the committed table differs, and write nothing.
    #[arg(long)]
    check: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let root = Path::new(&ask_rustc("--print=sysroot")?).join("share/doc/rust/html");
    ensure!(
        root.join("std/index.html").is_file(),
        "no documentation in {}; run `rustup component add rust-docs`",
        root.display()
    );
    let documentation = pages::Documentation { root };
    let exports = exports::collect(&documentation)?;
    let rows = table::build(&documentation, &exports)?;
    proof::confirm(&rows)?;

    let version = ask_rustc("--version")?;
    let release = version
        .split(' ')
        .nth(1)
        .context("`rustc --version` names no release")?;
    let text = table::render(&rows, release);
    let file = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("..")
        .join(TABLE_FILE);
    if options.check {
        let committed =
            fs::read_to_string(&file).with_context(|| format!("cannot read {TABLE_FILE}"))?;
        ensure!(
            committed.lines().eq(text.lines()),
            "{TABLE_FILE} is not the table of Rust {release}; run `cargo xtask standard-library`"
        );
    } else {
        fs::write(&file, text).with_context(|| format!("cannot write {TABLE_FILE}"))?;
    }
    println!("{TABLE_FILE}: {} rows for Rust {release}", rows.len());
    Ok(())
}

fn ask_rustc(argument: &str) -> Result<String> {
    let output = Command::new("rustc")
        .arg(argument)
        .output()
        .context("cannot run rustc")?;
    ensure!(output.status.success(), "`rustc {argument}` failed");
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}
