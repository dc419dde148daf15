//! What rendering needs beside the model: whose wiring it is, and what would make it stale.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use serde::Serialize;
use spicekit_lexical::{guard, tokens};

use super::{PendingDigests, forwarding::Forwarding};
use crate::{context::Context, manifest, model::Declaration, site::relative_path, target::Target};

#[derive(Serialize)]
pub(crate) struct Surroundings {
    pub(super) target: manifest::Target,
    pub(super) entry: Declaration,
    /// What the package calls the `spicekit` crate.
    pub(super) facade: String,
    /// Attribute paths that are not annotations.
    pub(super) foreign: BTreeSet<String>,
    /// Digests of Cargo manifests, by path from the package.
    pub(super) manifests: BTreeMap<String, String>,
    /// Digests of annotated files, by the path of their crate's root and then their own.
    pub(super) crates: BTreeMap<String, BTreeMap<String, String>>,
    /// The `cfg` predicates that decide which beans exist, with their values.
    pub(super) conditions: BTreeMap<String, bool>,
}

impl Surroundings {
    pub(crate) fn gather(context: &Context<'_>, digests: PendingDigests, target: &Target) -> Self {
        let graph = context.program.graph();
        let package = graph.package();
        let (sources, digests) = digests.wait(context);
        let mut gathered = Self {
            target: manifest::Target {
                package: package.name.clone(),
                binary: graph.get(target.binary).target_name.clone(),
                directory: target.directory.clone(),
                entrypoint: target.entry.symbol.id(),
                features: Vec::new(),
            },
            entry: target.entry.clone(),
            facade: target.facade.1.clone(),
            foreign: sources.foreign.clone(),
            manifests: BTreeMap::new(),
            crates: BTreeMap::new(),
            conditions: BTreeMap::new(),
        };

        let mut libraries_have_features = false;
        for (id, digest) in digests {
            let krate = graph.get(id);
            for condition in digest.conditions {
                let mentions =
                    |word| tokens(&condition).any(|token| token.text(&condition) == word);
                if mentions("feature") && krate.package != *package {
                    libraries_have_features = true;
                } else if let Some(value) = graph.evaluate(id, &condition) {
                    // A condition and its negation are one fact, and so one error.
                    let negated = condition
                        .strip_prefix("not(")
                        .and_then(|rest| rest.strip_suffix(')'));
                    let positive = negated.unwrap_or(&condition).to_owned();
                    gathered
                        .conditions
                        .insert(positive, value == negated.is_none());
                }
            }
            gathered.crates.insert(
                relative_path(&package.directory, &krate.root_file),
                digest.files,
            );
            let manifest = krate.package.directory.join("Cargo.toml");
            if let Some(digest) = guard::digest_manifest(&manifest) {
                gathered
                    .manifests
                    .insert(relative_path(&package.directory, &manifest), digest);
            }
        }

        // The wiring serves builds with and without tests alike.
        gathered.conditions.remove("test");

        // Any attribute that is not known makes a digest, so the manifest has a say too.
        let has_annotations = |folder: &Path| {
            let manifest = std::fs::read_to_string(folder.join("Cargo.toml"));
            // An inherited dependency may have the workspace's own name for it.
            let names = ["spicekit", &target.facade.1];
            let mentions =
                |text: String| names.iter().any(|it| text.replace('-', "_").contains(it));
            manifest.map_or(true, mentions)
                && !sources.digest(&folder.join("src/lib.rs")).files.is_empty()
        };
        let enabled = graph.selected_features();
        let forwarding = Forwarding {
            graph,
            libraries_have_features,
            has_annotations: &has_annotations,
        };
        for feature in forwarding.features() {
            gathered
                .conditions
                .insert(format!("feature = {feature:?}"), enabled.contains(feature));
        }
        let matters = |feature: &String| {
            gathered
                .conditions
                .keys()
                .any(|condition| condition.contains(&format!("{feature:?}")))
        };
        gathered.target.features = enabled.into_iter().filter(matters).collect();
        gathered
    }
}
