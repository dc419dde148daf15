//! Joining Cargo's two answers into a crate graph.
//!
//! `cargo metadata` knows ids, files and the names that dependencies go by, but reports the
//! features and edges of the whole workspace, tests included. `cargo tree` knows exactly what one
//! package's build enables, but prints only a name, a version and a source. So the tree is walked
//! from its root, and each child is looked up among the metadata's dependencies of its parent.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use cargo_metadata::{self as metadata, DependencyKind, Metadata, PackageId, Target, TargetKind};

use super::choice::{buildable_binaries, manifest_name, split_feature};
use super::environment::normalize;
use super::tree::{Node, Tree};
use super::{
    CargoError, Crate, CrateGraph, CrateId, CrateKind, Dependency, Origin, Package, Selection,
};
use crate::cfg::Options;

/// The output of `cargo metadata`, by package.
pub(super) struct Resolution {
    pub(super) packages: HashMap<PackageId, metadata::Package>,
    edges: HashMap<PackageId, Vec<metadata::NodeDep>>,
}

impl Resolution {
    pub(super) fn new(metadata: Metadata) -> Self {
        let nodes = metadata
            .resolve
            .into_iter()
            .flat_map(|resolve| resolve.nodes);
        Self {
            packages: metadata
                .packages
                .into_iter()
                .map(|package| (package.id.clone(), package))
                .collect(),
            edges: nodes.map(|node| (node.id, node.deps)).collect(),
        }
    }

    /// Normal dependencies, each with its name in source.
    fn dependencies(&self, id: &PackageId) -> impl Iterator<Item = (&str, &metadata::Package)> {
        let edges = self.edges.get(id).into_iter().flatten();
        edges
            .filter(|edge| {
                edge.dep_kinds
                    .iter()
                    .any(|info| info.kind == DependencyKind::Normal)
            })
            .filter_map(|edge| Some((edge.name.as_str(), self.packages.get(&edge.pkg)?)))
    }

    /// False only if no build of the package with the selected features can include Spicekit.
    pub(super) fn may_reach_framework(&self, root: &PackageId) -> bool {
        let mut seen = HashSet::new();
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            for (_, package) in self.dependencies(id) {
                if is_framework(package) {
                    return true;
                }
                if seen.insert(&package.id) {
                    pending.push(&package.id);
                }
            }
        }
        false
    }
}

/// A tree whose nodes are matched with their packages.
pub(super) struct Assembly<'answers> {
    tree: &'answers Tree,
    /// The root comes first. A tree's node is given by its index.
    packages: Vec<(usize, &'answers metadata::Package)>,
    /// For each of `packages`, the names of its dependencies and their places in `packages`.
    edges: Vec<Vec<(&'answers str, usize)>>,
    /// Whether the metadata had every edge of the tree.
    pub(super) is_complete: bool,
}

impl<'answers> Assembly<'answers> {
    /// `root_id` is what `resolution` calls the tree's root, which is the package `root`.
    pub(super) fn new(
        tree: &'answers Tree,
        root: &'answers metadata::Package,
        root_id: &PackageId,
        resolution: &'answers Resolution,
    ) -> Self {
        let mut assembly = Self {
            tree,
            packages: vec![(0, root)],
            edges: Vec::new(),
            is_complete: true,
        };
        let mut places = HashMap::from([(0, 0)]);
        while let Some(&(index, parent)) = assembly.packages.get(assembly.edges.len()) {
            let parent_id = if index == 0 { root_id } else { &parent.id };
            let mut edges = Vec::new();
            for &child in &tree.0[index].children {
                let node = &tree.0[child];
                let found = resolution
                    .dependencies(parent_id)
                    .filter(|(_, package)| {
                        *package.name == node.name && package.version.to_string() == node.version
                    })
                    .max_by_key(|(_, package)| has_source_of(package, node));
                let Some((name, package)) = found else {
                    assembly.is_complete = false;
                    continue;
                };
                let place = *places.entry(child).or_insert_with(|| {
                    assembly.packages.push((child, package));
                    assembly.packages.len() - 1
                });
                edges.push((name, place));
            }
            assembly.edges.push(edges);
        }
        assembly
    }

    pub(super) fn reaches_framework(&self) -> bool {
        self.packages[1..]
            .iter()
            .any(|(_, package)| is_framework(package))
    }

    pub(super) fn into_graph(
        self,
        selection: &Selection,
        options: &Options,
    ) -> Result<CrateGraph, CargoError> {
        let packages: Vec<_> = self
            .packages
            .iter()
            .map(|(_, package)| Arc::new(convert(package)))
            .collect();
        let mut targets = Vec::new();
        let mut libraries = vec![None; packages.len()];
        for (place, (_, package)) in self.packages.iter().enumerate() {
            if let Some((kind, target)) = library(package) {
                libraries[place] = Some(CrateId(targets.len() as u32));
                targets.push((place, kind, target));
            }
        }
        let binaries = buildable_binaries(selection, self.packages[0].1, |feature| {
            self.is_enabled(feature)
        })?;
        targets.extend(
            binaries
                .into_iter()
                .map(|target| (0, CrateKind::Binary, target)),
        );
        let crates = targets.into_iter().map(|(place, kind, target)| Crate {
            name: target.name.replace('-', "_"),
            target_name: target.name.clone(),
            kind,
            root_file: normalize(target.src_path.as_std_path()),
            // An edition that is not yet stable has no year.
            edition: target.edition.as_str().parse().unwrap_or(u16::MAX),
            package: packages[place].clone(),
            features: self.features(place).clone(),
            dependencies: self.edges[place]
                .iter()
                .filter_map(|&(name, place)| {
                    Some(Dependency {
                        name: name.to_owned(),
                        id: libraries[place]?,
                    })
                })
                .collect(),
        });
        Ok(CrateGraph::new(
            packages[0].clone(),
            self.features(0).clone(),
            crates.collect(),
            options.clone(),
        ))
    }

    fn features(&self, place: usize) -> &BTreeSet<String> {
        &self.tree.0[self.packages[place].0].features
    }

    /// Whether an entry of the root's `required-features` is met.
    fn is_enabled(&self, feature: &str) -> bool {
        let Some((owner, name)) = split_feature(feature) else {
            return self.features(0).contains(feature);
        };
        let declared = self.packages[0].1.dependencies.iter();
        declared
            .filter(|dependency| manifest_name(dependency) == owner)
            .any(|dependency| {
                self.edges[0].iter().any(|&(source_name, place)| {
                    *self.packages[place].1.name == dependency.name
                        && dependency
                            .rename
                            .as_ref()
                            .is_none_or(|rename| rename.replace('-', "_") == source_name)
                        && self.features(place).contains(name)
                })
            })
    }
}

pub(super) fn is_framework(package: &metadata::Package) -> bool {
    package.metadata["spice"]["framework"] == true
}

/// Tells apart two dependencies of one name and version, such as a release and a fork of it.
fn has_source_of(package: &metadata::Package, node: &Node) -> bool {
    let Some(source) = &package.source else {
        return package
            .manifest_path
            .parent()
            .is_some_and(|folder| folder == node.source);
    };
    match source.repr.strip_prefix("git+") {
        // The tree shortens the commit, which comes last.
        Some(address) => !node.source.is_empty() && address.starts_with(&node.source),
        None if source.is_crates_io() => node.source.is_empty(),
        None => node.source.starts_with("registry `"),
    }
}

fn library(package: &metadata::Package) -> Option<(CrateKind, &Target)> {
    use TargetKind::{CDyLib, DyLib, Lib, ProcMacro, RLib, StaticLib};
    package
        .targets
        .iter()
        .find_map(|target| match target.kind.first()? {
            ProcMacro => Some((CrateKind::ProcMacro, target)),
            Lib | RLib | DyLib | CDyLib | StaticLib => Some((CrateKind::Library, target)),
            _ => None,
        })
}

fn convert(package: &metadata::Package) -> Package {
    Package {
        id: package.id.repr.clone(),
        name: package.name.to_string(),
        version: package.version.to_string(),
        directory: package
            .manifest_path
            .parent()
            .map(Into::into)
            .unwrap_or_default(),
        origin: match &package.source {
            None => Origin::Path,
            Some(source) if source.repr.starts_with("git+") => Origin::Git,
            Some(_) => Origin::Registry,
        },
        declared_features: package.features.clone(),
        path_dependencies: package
            .dependencies
            .iter()
            .filter(|dependency| dependency.kind == cargo_metadata::DependencyKind::Normal)
            .filter_map(|dependency| {
                let name = dependency.rename.as_ref().unwrap_or(&dependency.name);
                Some((name.clone(), dependency.path.clone()?.into()))
            })
            .collect(),
        default_run: package.default_run.clone(),
        framework: is_framework(package),
        metadata: package.metadata["spice"].clone(),
    }
}
