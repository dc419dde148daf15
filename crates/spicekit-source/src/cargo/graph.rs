//! The crates of one build.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::cfg::{Options, Predicate};

/// A crate within one [`CrateGraph`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CrateId(pub u32);

impl CrateId {
    /// The crate's position in [`CrateGraph::ids`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One package and all that it depends on, with features as `cargo build -p` resolves them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CrateGraph {
    package: Arc<Package>,
    features: BTreeSet<String>,
    crates: Vec<Crate>,
    library: Option<CrateId>,
    binaries: Vec<CrateId>,
    options: Options,
}

impl CrateGraph {
    /// Finds the package's own crates among `crates`, and gives its binaries its library.
    pub(super) fn new(
        package: Arc<Package>,
        features: BTreeSet<String>,
        mut crates: Vec<Crate>,
        options: Options,
    ) -> Self {
        let (mut binaries, libraries): (Vec<_>, Vec<_>) = (0..crates.len() as u32)
            .map(CrateId)
            .filter(|id| crates[id.index()].package == package)
            .partition(|id| crates[id.index()].kind == CrateKind::Binary);
        binaries.sort_by_key(|id| &crates[id.index()].target_name);
        let library = libraries.first().copied();
        if let Some(id) = library {
            let name = crates[id.index()].name.clone();
            for binary in &binaries {
                crates[binary.index()].dependencies.push(Dependency {
                    name: name.clone(),
                    id,
                });
            }
        }
        for krate in &mut crates {
            krate.dependencies.sort();
            krate.dependencies.dedup();
        }
        Self {
            package,
            features,
            crates,
            library,
            binaries,
            options,
        }
    }

    /// The selected package.
    pub fn package(&self) -> &Arc<Package> {
        &self.package
    }

    /// The package's library, if it has one.
    pub fn library(&self) -> Option<CrateId> {
        self.library
    }

    /// The package's binaries that are selected and have their required features, by name.
    pub fn binaries(&self) -> &[CrateId] {
        &self.binaries
    }

    /// A crate of this graph.
    ///
    /// # Panics
    ///
    /// May panic if the id is from another graph.
    pub fn get(&self, id: CrateId) -> &Crate {
        &self.crates[id.index()]
    }

    /// Every crate. The ids count up from zero.
    pub fn ids(&self) -> impl Iterator<Item = CrateId> + use<> {
        (0..self.crates.len() as u32).map(CrateId)
    }

    /// Whether a `cfg` predicate holds in a crate. `test` is not set, and neither is anything
    /// that a build script would set.
    pub fn holds(&self, id: CrateId, predicate: &Predicate) -> bool {
        let krate = self.get(id);
        predicate.holds(&|name, value| match (name, value) {
            ("feature", Some(feature)) if krate.features.contains(feature) => true,
            ("proc_macro", None) => krate.kind == CrateKind::ProcMacro,
            ("test", None) => false,
            _ => self.options.contains(name, value),
        })
    }

    /// [`holds`](Self::holds) for source text. Gives `None` if the text is malformed.
    pub fn evaluate(&self, id: CrateId, predicate: &str) -> Option<bool> {
        Some(self.holds(id, &Predicate::parse(predicate)?))
    }

    /// The enabled features of the selected package, sorted.
    pub fn selected_features(&self) -> Vec<String> {
        self.features.iter().cloned().collect()
    }
}

/// A library or binary, as rustc is asked to compile it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Crate {
    /// The crate's name, with underscores.
    pub name: String,
    /// The target's name, as Cargo has it.
    pub target_name: String,
    /// What is built.
    pub kind: CrateKind,
    /// The file of the root module.
    pub root_file: PathBuf,
    /// The edition's year.
    pub edition: u16,
    /// The package that holds the crate.
    pub package: Arc<Package>,
    /// The enabled features.
    pub features: BTreeSet<String>,
    /// Normal dependencies, by name. A binary also has its package's library. Those of a
    /// procedural macro run inside rustc, and are left out unless it is the selected package.
    pub dependencies: Vec<Dependency>,
}

/// What a crate is built as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum CrateKind {
    /// A library of any crate type but `proc-macro`.
    Library,
    /// An executable.
    Binary,
    /// A procedural macro.
    ProcMacro,
}

/// A crate that another can name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Dependency {
    /// The name in source, after any renaming in the manifest.
    pub name: String,
    /// The crate that the name means.
    pub id: CrateId,
}

/// A Cargo package. Packages are compared, ordered and hashed by `id`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Package {
    /// Cargo's id. It can hold an absolute path, so it must not reach generated code.
    pub id: String,
    /// The name in its manifest.
    pub name: String,
    /// The version in its manifest.
    pub version: String,
    /// The folder of its manifest.
    pub directory: PathBuf,
    /// Where it comes from.
    pub origin: Origin,
    /// The `[features]` table, with the implicit features of optional dependencies.
    pub declared_features: BTreeMap<String, Vec<String>>,
    /// The folders of its normal path dependencies, enabled or not, by their names in the manifest.
    pub path_dependencies: BTreeMap<String, PathBuf>,
    /// `package.default-run`.
    pub default_run: Option<String>,
    /// Whether it is one of Spicekit's own: `package.metadata.spice.framework`.
    pub framework: bool,
    /// The table `package.metadata.spice`, or null.
    #[serde(with = "json_text")]
    pub metadata: serde_json::Value,
}

impl PartialEq for Package {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Package {}

impl PartialOrd for Package {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Package {
    fn cmp(&self, other: &Self) -> Ordering {
        self.id.cmp(&other.id)
    }
}

impl Hash for Package {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

/// Where a package comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Origin {
    /// A workspace member or a path dependency.
    Path,
    /// A git repository.
    Git,
    /// A registry, vendored or not.
    Registry,
}

/// The cache's encoding does not describe itself, so free-form JSON travels through it as text.
mod json_text {
    use serde::{Deserialize, Deserializer, Serializer, de};
    use serde_json::Value;

    pub(super) fn serialize<S: Serializer>(value: &Value, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&value.to_string())
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Value, D::Error> {
        String::deserialize(from)?
            .parse()
            .map_err(de::Error::custom)
    }
}
