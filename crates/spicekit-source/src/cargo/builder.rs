//! Crate graphs made by hand, for tests that should not wait for Cargo.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Crate, CrateGraph, CrateId, CrateKind, Dependency, Origin, Package};
use crate::cfg::Options;

/// The same on every machine, so that snapshots are too.
const LINUX_DEBUG_BUILD: &str = r#"
debug_assertions
panic="unwind"
target_arch="x86_64"
target_endian="little"
target_env="gnu"
target_family="unix"
target_has_atomic="8"
target_has_atomic="16"
target_has_atomic="32"
target_has_atomic="64"
target_has_atomic="ptr"
target_os="linux"
target_pointer_width="64"
target_vendor="unknown"
unix
"#;

impl Package {
    /// A path package of version 0.1.0. Change the rest through its fields.
    #[doc(hidden)]
    pub fn local(name: &str, directory: impl Into<PathBuf>) -> Self {
        let directory = directory.into();
        Self {
            id: format!("path+file://{}#{name}@0.1.0", directory.display()),
            name: name.to_owned(),
            version: "0.1.0".to_owned(),
            directory,
            origin: Origin::Path,
            declared_features: BTreeMap::new(),
            path_dependencies: BTreeMap::new(),
            default_run: None,
            framework: false,
            metadata: serde_json::Value::Null,
        }
    }
}

impl CrateGraph {
    /// Starts a graph for a debug build on x86-64 Linux.
    #[doc(hidden)]
    pub fn builder() -> CrateGraphBuilder {
        CrateGraphBuilder {
            crates: Vec::new(),
            options: Options::from_listing(LINUX_DEBUG_BUILD),
        }
    }
}

/// Builds a [`CrateGraph`] without Cargo.
///
/// ```
/// use spicekit_source::{CrateGraph, Package};
///
/// let mut builder = CrateGraph::builder();
/// let store = builder.library(Package::local("acme-store", "/store"), "src/lib.rs");
/// let shop = builder.binary(Package::local("shop", "/shop"), "shop", "src/main.rs");
/// builder.depend(shop, "store", store).feature(store, "pg");
/// let graph = builder.build(shop);
///
/// assert_eq!(graph.binaries(), [shop]);
/// assert_eq!(graph.evaluate(store, r#"all(unix, feature = "pg")"#), Some(true));
/// assert_eq!(graph.evaluate(shop, r#"feature = "pg""#), Some(false));
/// ```
#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct CrateGraphBuilder {
    crates: Vec<Crate>,
    options: Options,
}

impl CrateGraphBuilder {
    /// Adds a package's library, of edition 2024. `root_file` is joined to the package's folder.
    pub fn library(
        &mut self,
        package: impl Into<Arc<Package>>,
        root_file: impl Into<PathBuf>,
    ) -> CrateId {
        let package = package.into();
        let name = package.name.replace('-', "_");
        self.add(package, &name, CrateKind::Library, root_file.into())
    }

    /// Adds a package's library as a procedural macro.
    pub fn proc_macro(
        &mut self,
        package: impl Into<Arc<Package>>,
        root_file: impl Into<PathBuf>,
    ) -> CrateId {
        let id = self.library(package, root_file);
        self.get_mut(id).kind = CrateKind::ProcMacro;
        id
    }

    /// Adds a binary.
    pub fn binary(
        &mut self,
        package: impl Into<Arc<Package>>,
        name: &str,
        root_file: impl Into<PathBuf>,
    ) -> CrateId {
        self.add(package.into(), name, CrateKind::Binary, root_file.into())
    }

    /// Lets `from` call `to` by `name`.
    pub fn depend(&mut self, from: CrateId, name: &str, to: CrateId) -> &mut Self {
        self.get_mut(from).dependencies.push(Dependency {
            name: name.to_owned(),
            id: to,
        });
        self
    }

    /// Enables a feature of one crate.
    pub fn feature(&mut self, id: CrateId, feature: &str) -> &mut Self {
        self.get_mut(id).features.insert(feature.to_owned());
        self
    }

    /// Sets an option in every crate, written as `name` or `name="value"`.
    pub fn cfg(&mut self, option: &str) -> &mut Self {
        self.options.extend(option);
        self
    }

    /// A crate added earlier, to change its edition for instance.
    pub fn get_mut(&mut self, id: CrateId) -> &mut Crate {
        &mut self.crates[id.index()]
    }

    /// The graph of the package that holds `selected`. Its binaries get its library.
    pub fn build(&self, selected: CrateId) -> CrateGraph {
        let selected = &self.crates[selected.index()];
        CrateGraph::new(
            selected.package.clone(),
            selected.features.clone(),
            self.crates.clone(),
            self.options.clone(),
        )
    }

    fn add(
        &mut self,
        package: Arc<Package>,
        name: &str,
        kind: CrateKind,
        root_file: PathBuf,
    ) -> CrateId {
        self.crates.push(Crate {
            name: name.replace('-', "_"),
            target_name: name.to_owned(),
            kind,
            root_file: package.directory.join(root_file),
            edition: 2024,
            package,
            features: Default::default(),
            dependencies: Vec::new(),
        });
        CrateId(self.crates.len() as u32 - 1)
    }
}
