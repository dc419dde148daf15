//! Everything on disk that Cargo's answers depend on.
//!
//! Files that are absent count as much as those that are there: a new `src/lib.rs`, or a new
//! `.cargo/config.toml` three folders up, changes an answer as surely as an edited manifest does.

use std::collections::BTreeSet;
use std::env::consts::EXE_EXTENSION;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use cargo_metadata::Package;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use toml::{Table, Value};

use super::configuration::{Configuration, lookup, read_toml, strings};
use super::environment::normalize;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Input {
    /// The bytes of a file that people edit.
    Content(PathBuf),
    /// The size and time of a file that only tools replace.
    Stamp(PathBuf),
    /// Whether a source file is there.
    Presence(PathBuf),
    /// The paths that a glob matches.
    Matches(String),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Inputs(BTreeSet<Input>);

impl Inputs {
    /// What is known before Cargo has run: its configuration, the toolchain, and the manifests that
    /// could be the workspace's root.
    pub(super) fn surroundings(configuration: &Configuration<'_>, manifest: &Path) -> Self {
        let environment = configuration.environment;
        let mut inputs = Self(
            configuration
                .paths
                .iter()
                .cloned()
                .map(Input::Content)
                .collect(),
        );
        inputs
            .0
            .extend([configuration.cargo(), configuration.rustc()].map(Input::Stamp));
        // This file holds rustup's default toolchain and its overrides by folder.
        let rustup = environment.home("RUSTUP_HOME", ".rustup");
        inputs
            .0
            .extend(rustup.map(|home| Input::Content(home.join("settings.toml"))));
        for folder in environment.directory.ancestors() {
            inputs.0.extend(
                ["rust-toolchain", "rust-toolchain.toml"]
                    .map(|name| Input::Content(folder.join(name))),
            );
        }
        for (patches, base) in configuration.values(&["patch"]) {
            inputs.add_overrides(patches, base);
        }
        inputs.add_manifests_above(manifest);
        inputs
    }

    /// The real programs behind rustup's proxies, which `rustup update` replaces.
    pub(super) fn add_toolchain(&mut self, sysroot: &Path) {
        let program = |name| sysroot.join("bin").join(name).with_extension(EXE_EXTENSION);
        self.0
            .extend(["cargo", "rustc"].map(program).map(Input::Stamp));
    }

    pub(super) fn add_workspace(&mut self, root: &Path, root_manifest: &Table) {
        self.0
            .extend(["Cargo.toml", "Cargo.lock"].map(|name| Input::Content(root.join(name))));
        for key in ["members", "default-members"] {
            for pattern in strings(lookup(root_manifest, &["workspace", key])) {
                self.add_glob(root, pattern);
            }
        }
        for overrides in ["patch", "replace"]
            .iter()
            .filter_map(|key| root_manifest.get(*key))
        {
            self.add_overrides(overrides, root);
        }
    }

    pub(super) fn add_package(&mut self, package: &Package) {
        let manifest = package.manifest_path.as_std_path();
        if package.source.is_some() {
            // The lock file pins its content, but Cargo deletes downloads that go unused.
            self.0.insert(Input::Stamp(manifest.to_owned()));
            return;
        }
        let folder = manifest.parent().unwrap_or(manifest);
        self.add_manifests_above(manifest);
        self.0
            .extend(declared_root(manifest).map(|root| Input::Content(root.join("Cargo.toml"))));
        self.0
            .extend(["src/lib.rs", "src/main.rs"].map(|file| Input::Presence(folder.join(file))));
        self.0.extend(
            package
                .targets
                .iter()
                .map(|target| Input::Presence(target.src_path.clone().into())),
        );
        self.add_glob(folder, "src/bin/*.rs");
        self.add_glob(folder, "src/bin/*/main.rs");
        // A dependency that is switched off still takes part in resolving versions.
        for path in package
            .dependencies
            .iter()
            .filter_map(|dependency| dependency.path.as_ref())
        {
            self.0
                .insert(Input::Content(path.join("Cargo.toml").into()));
        }
    }

    fn add_manifests_above(&mut self, manifest: &Path) {
        self.0.extend(
            manifest
                .ancestors()
                .skip(1)
                .map(|folder| Input::Content(folder.join("Cargo.toml"))),
        );
    }

    fn add_glob(&mut self, folder: &Path, pattern: &str) {
        let folder = glob::Pattern::escape(&folder.to_string_lossy());
        self.0.insert(Input::Matches(
            Path::new(&folder)
                .join(pattern)
                .to_string_lossy()
                .into_owned(),
        ));
    }

    /// A patch that is unused today is used once its version fits.
    fn add_overrides(&mut self, table: &Value, base: &Path) {
        for (key, value) in table.as_table().into_iter().flatten() {
            match value {
                Value::String(path) if key == "path" => {
                    self.0
                        .insert(Input::Content(base.join(path).join("Cargo.toml")));
                }
                _ => self.add_overrides(value, base),
            }
        }
    }

    /// A digest of how the inputs are now.
    pub(super) fn observe(&self) -> [u8; 32] {
        let mut digest = Sha256::new();
        for input in &self.0 {
            let observed = match input {
                Input::Content(path) => fs::read(path).ok(),
                Input::Stamp(path) => fs::metadata(path)
                    .ok()
                    .map(|file| format!("{} {:?}", file.len(), file.modified()).into_bytes()),
                Input::Presence(path) => path.exists().then(Vec::new),
                Input::Matches(pattern) => Some(format!("{:?}", matches(pattern)).into_bytes()),
            };
            digest.update(
                observed
                    .as_ref()
                    .map_or(u64::MAX, |bytes| bytes.len() as u64)
                    .to_le_bytes(),
            );
            digest.update(observed.unwrap_or_default());
        }
        digest.finalize().into()
    }

    /// Whether an input was written after `start`, so that Cargo may have seen an earlier state.
    pub(super) fn written_since(&self, start: SystemTime) -> bool {
        // A time well into the future comes from another machine's clock, not from a recent write.
        let recent = start..SystemTime::now() + Duration::from_secs(2);
        let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
        // Adding or removing a file touches the nearest folder that is left.
        let folder_modified = |path: &Path| path.ancestors().skip(1).find_map(modified);
        let is_recent = |time: Option<SystemTime>| time.is_some_and(|time| recent.contains(&time));
        self.0.iter().any(|input| match input {
            Input::Content(path) | Input::Stamp(path) => is_recent(modified(path)),
            Input::Presence(path) => is_recent(folder_modified(path)),
            Input::Matches(pattern) => matches(pattern)
                .iter()
                .any(|path| is_recent(folder_modified(path))),
        })
    }
}

/// The folder that a manifest's `package.workspace` points at.
pub(super) fn declared_root(manifest: &Path) -> Option<PathBuf> {
    let table = read_toml(manifest)?;
    let relative = lookup(&table, &["package", "workspace"])?.as_str()?;
    Some(normalize(&manifest.parent()?.join(relative)))
}

fn matches(pattern: &str) -> Vec<PathBuf> {
    glob::glob(pattern)
        .into_iter()
        .flatten()
        .flatten()
        .collect()
}
