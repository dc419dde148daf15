//! A temporary workspace with one member's dependencies and nothing else.
//!
//! `cargo metadata` insists on the sources of every member's dependencies, those of tests included.
//! `cargo build` does not download them, so after a successful build it can still fail offline.
//! Asked about a stand-in, with a copy of the lock file, it needs only what the build needed.

use std::path::Path;
use std::{fs, io};

use cargo_metadata::semver::VersionReq;
use cargo_metadata::{Dependency, DependencyKind, Package};
use serde_json::{Value, json};
use toml::Table;

use super::choice::{manifest_name, split_feature};

/// Fills the empty `folder` with a stand-in for `package`, of the workspace at `root`.
pub(super) fn write(
    folder: &Path,
    package: &Package,
    root: &Path,
    root_manifest: &Table,
) -> io::Result<()> {
    let mut manifest = json!({
        "package": { "name": package.name, "version": package.version, "edition": "2021" },
        "lib": { "path": "lib.rs" },
        "workspace": {},
    });
    for (name, enables) in &package.features {
        manifest["features"][name] = enables
            .iter()
            .filter(|feature| keeps(package, feature))
            .cloned()
            .collect();
    }
    for dependency in &package.dependencies {
        let section = match dependency.kind {
            DependencyKind::Normal => "dependencies",
            DependencyKind::Build => "build-dependencies",
            _ => continue,
        };
        let scope = match &dependency.target {
            Some(platform) => &mut manifest["target"][platform.to_string()],
            None => &mut manifest,
        };
        scope[section][manifest_name(dependency)] = declaration(dependency);
    }
    for section in ["patch", "replace"] {
        if let Some(overrides) = root_manifest.get(section) {
            manifest[section] = serde_json::to_value(overrides)?;
            anchor_paths(&mut manifest[section], root);
        }
    }
    fs::write(
        folder.join("Cargo.toml"),
        toml::to_string(&manifest).map_err(io::Error::other)?,
    )?;
    fs::write(folder.join("lib.rs"), "")?;
    // Copying would carry over the permissions of a read-only checkout.
    fs::write(
        folder.join("Cargo.lock"),
        fs::read(root.join("Cargo.lock"))?,
    )
}

/// False for `dependency/feature` where only tests have the dependency.
pub(super) fn keeps(package: &Package, feature: &str) -> bool {
    split_feature(feature).is_none_or(|(owner, _)| {
        let is_kept = |dependency: &&Dependency| dependency.kind != DependencyKind::Development;
        package
            .dependencies
            .iter()
            .filter(is_kept)
            .any(|dependency| manifest_name(dependency) == owner)
    })
}

fn declaration(dependency: &Dependency) -> Value {
    let mut table = json!({
        "features": dependency.features,
        "default-features": dependency.uses_default_features,
        "optional": dependency.optional,
    });
    if dependency.rename.is_some() {
        table["package"] = json!(dependency.name);
    }
    let git = dependency
        .source
        .as_ref()
        .and_then(|source| source.repr.strip_prefix("git+"));
    if let Some(path) = &dependency.path {
        table["path"] = json!(path);
    } else if let Some(source) = git {
        let (address, reference) = source.split_once('?').unwrap_or((source, ""));
        table["git"] = json!(address);
        if let Some((kind, name)) = reference.split_once('=') {
            table[kind] = json!(name);
        }
    } else if let Some(index) = &dependency.registry {
        table["registry-index"] = json!(index);
    }
    // Cargo reports a missing requirement as `*`, which would rule out a pre-release.
    if dependency.req != VersionReq::STAR || (dependency.path.is_none() && git.is_none()) {
        table["version"] = json!(dependency.req);
    }
    table
}

fn anchor_paths(table: &mut Value, root: &Path) {
    for (key, value) in table.as_object_mut().into_iter().flatten() {
        match value {
            Value::String(path) if key == "path" => *path = root.join(&path).display().to_string(),
            _ => anchor_paths(value, root),
        }
    }
}
