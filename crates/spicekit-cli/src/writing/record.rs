//! What earlier runs recorded about the files that they wrote.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use spicekit_compiler::manifest::{self, Manifest, Target};

use super::refusal::Reason;
use super::{conflict, portable_name};

/// The file that holds the intent of a run, from its first change to its last.
pub(super) const INTENT_FILE_NAME: &str = ".spice-pending.json";

/// For each path, the digests of contents that are known to be generated.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Record(BTreeMap<String, BTreeSet<String>>);

impl Record {
    pub(super) fn add_text(&mut self, path: &str, text: &str) {
        self.add_digest(path, manifest::digest(text));
    }

    pub(super) fn add_manifest(&mut self, manifest: &Manifest) {
        for file in &manifest.files {
            self.add_digest(&file.path, file.sha256.clone());
        }
    }

    fn add_digest(&mut self, path: &str, digest: String) {
        self.0.entry(path.to_owned()).or_default().insert(digest);
    }

    pub(super) fn vouches_for(&self, path: &str, text: &str) -> bool {
        let digests = self.0.get(path);
        digests.is_some_and(|digests| digests.contains(&manifest::digest(text)))
    }

    pub(super) fn has_path(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

/// Reads a stored manifest of `target`. One with conflict markers gives each side that can be read.
pub(super) fn read_manifests(
    text: &str,
    target: &Target,
    previous_package: Option<&str>,
) -> Result<Vec<Manifest>, Reason> {
    let sides = conflict::sides(text);
    let mut manifests = Vec::new();
    if sides.is_empty() {
        manifests.push(parse(text)?);
    }
    for side in sides {
        match parse(&side) {
            Ok(manifest) => manifests.push(manifest),
            Err(newer @ Reason::NewerSchema { .. }) => return Err(newer),
            // Git merges by line, so a side need not be JSON. It then vouches for nothing.
            Err(_) => {}
        }
    }
    let is_ours = |manifest: &Manifest| {
        let Target {
            package, directory, ..
        } = &manifest.target;
        *directory == target.directory
            && (*package == target.package || Some(package.as_str()) == previous_package)
    };
    match manifests.first() {
        Some(first) if !manifests.iter().any(is_ours) => {
            Err(if first.target.directory == target.directory {
                Reason::OtherPackage {
                    package: first.target.package.clone(),
                }
            } else {
                Reason::OtherFolder {
                    directory: first.target.directory.clone(),
                }
            })
        }
        _ => Ok(manifests),
    }
}

pub(super) fn parse(text: &str) -> Result<Manifest, Reason> {
    #[derive(Deserialize)]
    struct Versioned {
        schema: u64,
    }
    let damaged = |cause: String| Reason::DamagedManifest { cause };
    // The version is read alone, because a newer manifest may have any other shape.
    let Versioned { schema } =
        serde_json::from_str(text).map_err(|error| damaged(error.to_string()))?;
    if schema > u64::from(manifest::SCHEMA) {
        return Err(Reason::NewerSchema { schema });
    }
    if schema != u64::from(manifest::SCHEMA) {
        return Err(damaged(format!("there is no schema {schema}")));
    }
    let manifest: Manifest =
        serde_json::from_str(text).map_err(|error| damaged(error.to_string()))?;
    for file in &manifest.files {
        if let Some(fault) = portable_name::fault(&file.path) {
            return Err(damaged(format!("it lists `{}`, and {fault}", file.path)));
        }
    }
    Ok(manifest)
}
