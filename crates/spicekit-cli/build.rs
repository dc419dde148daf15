//! Records where the source of `spice` comes from, for `spice new` to depend on the same.

use std::path::PathBuf;
use std::{env, fs, io};

#[path = "src/scaffold/git_source.rs"]
mod git_source;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let folder = |variable| PathBuf::from(env::var_os(variable).unwrap_or_default());
    let package = folder("CARGO_MANIFEST_DIR");
    // `cargo package` keeps the manifest that it rewrites under this name.
    let is_packaged = package.join("Cargo.toml.orig").is_file();
    let lock_file = if is_packaged {
        Some(package.join("Cargo.lock"))
    } else if let Some((url, revision)) = git_source::of_checkout(&package) {
        println!("cargo::rustc-env=SPICEKIT_GIT_URL={url}");
        println!("cargo::rustc-env=SPICEKIT_GIT_REVISION={revision}");
        Some(package.join("../../Cargo.lock"))
    } else {
        // A checkout's is read when it is needed, so that changing it builds nothing again.
        None
    };
    let locked = lock_file.map(fs::read).transpose()?.unwrap_or_default();
    fs::write(folder("OUT_DIR").join("Cargo.lock"), locked)
}
