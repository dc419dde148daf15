//! Puts a fixture on disk, and analyses it against the real sources of Spicekit's crates.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
};

use spicekit_compiler::{
    Analysis, Cancelled, Request, Service,
    editor::{Answer, Query},
};
use spicekit_source::{CrateGraph, CrateGraphBuilder, CrateId, CrateKind, Origin, Package};
use tempfile::TempDir;

use super::fixture::{Fixture, Header, saved};

/// All tests share one service, so that the framework's files are parsed once.
static SERVICE: LazyLock<Service> =
    LazyLock::new(|| Service::with_tools(super::tools::ScriptedHost));

pub(crate) struct Project {
    pub(crate) fixture: Fixture,
    folder: TempDir,
}

impl Project {
    pub(crate) fn new(text: &str) -> Self {
        // Every test thereby covers a path with a space and a letter beyond ASCII.
        let folder = tempfile::Builder::new()
            .prefix("spice café ")
            .tempdir()
            .unwrap();
        let project = Self {
            fixture: Fixture::parse(text),
            folder,
        };
        for package in &project.fixture.packages {
            for (file, text) in &package.files {
                let path = project
                    .root()
                    .join(package.header.subject())
                    .join(file.subject());
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, saved(file, text)).unwrap();
            }
        }
        project
    }

    pub(crate) fn root(&self) -> &Path {
        self.folder.path()
    }

    /// Analyses the fixture's first selection, and plans its applications.
    pub(crate) fn analyze(&self) -> Analysis {
        self.answer(
            &self.fixture.selections[0],
            &Request {
                plan: true,
                ..Request::default()
            },
        )
        .unwrap()
    }

    pub(crate) fn answer(
        &self,
        selection: &Header,
        request: &Request,
    ) -> Result<Analysis, Cancelled> {
        SERVICE.analyze_graphs(&self.graphs(selection), None, request)
    }

    pub(crate) fn query(&self, request: &Request, query: &Query) -> Answer {
        let graphs = self.graphs(&self.fixture.selections[0]);
        SERVICE.query_graphs(&graphs, request, query).unwrap()
    }

    pub(crate) fn graphs(&self, selection: &Header) -> Vec<Arc<CrateGraph>> {
        selection
            .words
            .iter()
            .map(|folder| Arc::new(self.graph(folder, selection)))
            .collect()
    }

    /// A text with the folders that differ between machines left out.
    pub(crate) fn portable(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for folder in [self.root(), &framework_folder()] {
            text = text.replace(
                &format!("{}{}", folder.display(), std::path::MAIN_SEPARATOR),
                "",
            );
        }
        text
    }

    fn graph(&self, selected: &str, selection: &Header) -> CrateGraph {
        let mut builder = CrateGraph::builder();
        let web = !self.fixture.packages[0].header.flag("no-web");
        let facade = add_framework(&mut builder, web);
        // The crates of each package, its library first.
        let mut crates: BTreeMap<&str, Vec<CrateId>> = BTreeMap::new();
        for section in &self.fixture.packages {
            let header = &section.header;
            let mut package = Package::local(section.name(), self.root().join(header.subject()));
            package.version = header.option("version").unwrap_or("0.1.0").to_owned();
            if header.option("tools").is_some() {
                package.metadata =
                    serde_json::json!({ "tools": Vec::from_iter(header.list("tools")) });
            }
            for declared in header.list("declares") {
                let (feature, entry) = declared.split_once(':').unwrap();
                let entries = package.declared_features.entry(feature.to_owned());
                entries.or_default().push(entry.to_owned());
            }
            for folder in header.list("paths") {
                let path = self.root().join(folder);
                package.path_dependencies.insert(folder.to_owned(), path);
            }
            if header.flag("registry") {
                package.origin = Origin::Registry;
            }
            let package = Arc::new(package);
            let mut roots: Vec<_> = section.roots().collect();
            roots.sort_by_key(|(_, binary)| *binary);
            for (root, binary) in roots {
                let id = match binary {
                    Some(name) => builder.binary(Arc::clone(&package), name, root),
                    None => builder.library(Arc::clone(&package), root),
                };
                let krate = builder.get_mut(id);
                krate.edition = header
                    .option("edition")
                    .map_or(2024, |year| year.parse().unwrap());
                let asked = selection
                    .list("features")
                    .filter(|_| header.subject() == selected);
                krate
                    .features
                    .extend(header.list("features").chain(asked).map(str::to_owned));
                if header.flag("proc-macro") {
                    krate.kind = CrateKind::ProcMacro;
                } else if !header.flag("no-spicekit") {
                    builder.depend(id, header.option("spicekit").unwrap_or("spicekit"), facade);
                }
                crates.entry(header.subject()).or_default().push(id);
            }
        }
        for section in &self.fixture.packages {
            for dependency in section.header.list("depends") {
                let (name, folder) = dependency
                    .split_once(':')
                    .unwrap_or((dependency, dependency));
                for &id in &crates[section.header.subject()] {
                    builder.depend(id, &name.replace('-', "_"), crates[folder][0]);
                }
            }
        }
        builder.build(crates[selected][0])
    }
}

fn framework_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .unwrap()
        .to_owned()
}

/// Adds Spicekit's crates, and returns the facade.
fn add_framework(builder: &mut CrateGraphBuilder, with_web: bool) -> CrateId {
    let own = |name: &str| {
        let mut package = Package::local(name, framework_folder().join(name));
        package.framework = true;
        package
    };
    let [facade, core, sdk, web] = ["spicekit", "spicekit-core", "spicekit-sdk", "spicekit-web"]
        .map(|name| builder.library(own(name), "src/lib.rs"));
    let macros = builder.proc_macro(own("spicekit-macros"), "src/lib.rs");
    let mut stand_in = Package::local(
        "tokio-util",
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stand_ins/tokio-util"),
    );
    stand_in.origin = Origin::Registry;
    let tokio_util = builder.library(stand_in, "src/lib.rs");
    builder
        .depend(core, "tokio_util", tokio_util)
        .depend(web, "spicekit_core", core);
    builder
        .depend(facade, "spicekit_core", core)
        .depend(facade, "spicekit_sdk", sdk)
        .depend(facade, "spicekit_macros", macros);
    let stack = builder.library(own("spicekit-stack"), "src/lib.rs");
    builder
        .depend(stack, "spicekit_core", core)
        .depend(stack, "spicekit_sdk", sdk)
        .feature(stack, "runtime")
        .depend(facade, "spicekit_stack", stack);
    if with_web {
        builder
            .depend(facade, "spicekit_web", web)
            .feature(facade, "web")
            .feature(core, "cache")
            .feature(core, "logging");
    }
    facade
}
