//! Finds the package's features that change the beans of its libraries.
//!
//! A `cfg` cannot ask about another crate's features, so these are guarded in their place.

use std::{collections::BTreeSet, path::Path};

use spicekit_source::{Crate, CrateGraph};

pub(super) struct Forwarding<'a> {
    pub(super) graph: &'a CrateGraph,
    /// Whether a library has an annotated item behind one of its features.
    pub(super) libraries_have_features: bool,
    /// Whether the library in a folder has annotated items, in this build or not.
    pub(super) has_annotations: &'a dyn Fn(&Path) -> bool,
}

impl<'a> Forwarding<'a> {
    pub(super) fn features(&self) -> Vec<&'a String> {
        let package = self.graph.package();
        let Some(own) = self.crate_in(&package.directory) else {
            return Vec::new();
        };
        // A feature that only turns on another of the package's is guarded through that one.
        let forwards = |entry: &'a String| {
            !package.declared_features.contains_key(entry)
                && self.changes_beans(own, entry, &mut BTreeSet::new())
        };
        let features = package.declared_features.iter();
        features
            .filter(|(_, entries)| entries.iter().any(forwards))
            .map(|(feature, _)| feature)
            .collect()
    }

    /// Follows one entry of a crate's `[features]`. Features may turn each other on in a cycle.
    fn changes_beans(
        &self,
        krate: &'a Crate,
        entry: &'a str,
        seen: &mut BTreeSet<(&'a Path, &'a str)>,
    ) -> bool {
        let package = &krate.package;
        if package.framework || !seen.insert((&package.directory, entry)) {
            return false;
        }
        let brings_beans = |name: &str| {
            let folder = package.path_dependencies.get(name);
            folder.is_some_and(|folder| name != "spicekit" && (self.has_annotations)(folder))
        };
        if let Some(name) = entry.strip_prefix("dep:") {
            return brings_beans(name);
        }
        let Some((name, feature)) = entry.split_once('/') else {
            let mut entries = package.declared_features.get(entry).into_iter().flatten();
            return entries.any(|entry| self.changes_beans(krate, entry, seen));
        };
        let Some(folder) = package.path_dependencies.get(name.trim_end_matches('?')) else {
            return false;
        };
        self.libraries_have_features
            || (is_left_optional(krate, name) && brings_beans(name))
            || (self.crate_in(folder))
                .is_some_and(|library| self.changes_beans(library, feature, seen))
    }

    fn crate_in(&self, folder: &Path) -> Option<&'a Crate> {
        let mut crates = self.graph.ids().map(|id| self.graph.get(id));
        crates.find(|krate| krate.package.directory == folder)
    }
}

/// Whether a dependency is optional and no enabled feature names it, so that `name/feature` is
/// what turns it on.
fn is_left_optional(krate: &Crate, name: &str) -> bool {
    let entry = format!("dep:{name}");
    let features = krate.package.declared_features.iter();
    let mut naming = features
        .filter(|(_, entries)| entries.contains(&entry))
        .peekable();
    naming.peek().is_some() && naming.all(|(feature, _)| !krate.features.contains(feature))
}
