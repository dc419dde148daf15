//! Finding a package's integration tests.

use anyhow::Context;
use serde::Deserialize;
use spicekit_compiler::Selection;

use crate::failure::Outcome;

/// What Cargo's metadata does not tell of a manifest.
#[derive(Deserialize)]
struct Manifest {
    #[serde(default)]
    test: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    harness: Option<bool>,
}

/// The sorted names of the test targets that `cargo test` would run for this one package. Those
/// with a harness of their own are left out, since asking one for a list could run it.
pub(super) fn listable(selection: &Selection) -> Outcome<Vec<String>> {
    let metadata = super::members(&selection.directory, selection.manifest_path.as_deref());
    let package = (metadata.into_iter().flat_map(|found| found.packages))
        .find(|package| (selection.packages.iter()).any(|name| package.name.as_str() == name))
        .context("`cargo metadata` did not describe a package with a module")?;
    let path = &package.manifest_path;
    let unreadable = || format!("could not read `{path}`");
    let text = std::fs::read_to_string(path).with_context(unreadable)?;
    let manifest: Manifest = toml::from_str(&text).with_context(unreadable)?;
    let has_own_harness = |name: &String| {
        (manifest.test.iter()).any(|test| test.name == *name && test.harness == Some(false))
    };
    let mut names: Vec<String> = (package.targets.into_iter())
        .filter(|target| target.is_test() && target.test)
        .filter(|target| {
            (target.required_features.iter()).all(|it| selection.features.contains(it))
        })
        .map(|target| target.name)
        .filter(|name| !has_own_harness(name))
        .collect();
    names.sort();
    Ok(names)
}
