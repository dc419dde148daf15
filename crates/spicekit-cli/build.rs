//! Records the git source that `spice` is built from, for `spice new` to depend on.

#[path = "src/scaffold/git_source.rs"]
mod git_source;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let package = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    if let Some((url, revision)) = git_source::of_checkout(package.as_ref()) {
        println!("cargo::rustc-env=SPICEKIT_GIT_URL={url}");
        println!("cargo::rustc-env=SPICEKIT_GIT_REVISION={revision}");
    }
}
