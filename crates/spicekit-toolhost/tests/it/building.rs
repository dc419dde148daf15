//! The host builds a tool with Cargo when it has to, and keeps its process otherwise.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use spicekit_compiler::{
    Cancellation, Package, ToolFailure, ToolFailureKind, ToolHost, ToolRequest,
};
use spicekit_sdk::tool::Answer;
use spicekit_toolhost::Host;
use tempfile::TempDir;

use crate::{TOOL, counted, usage};

/// `shop`, which does not compile, with the optional dependency `audit`, which runs the test tool.
struct Workspace {
    folder: TempDir,
    packages: Vec<Package>,
    builds: Arc<AtomicUsize>,
}

impl Workspace {
    fn new() -> Self {
        let folder = tempfile::Builder::new()
            .prefix("spice café ")
            .tempdir()
            .unwrap();
        let mut workspace = Self {
            folder,
            packages: Vec::new(),
            builds: Arc::default(),
        };
        let manifest =
            |name| format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2024'\n");
        let dependency =
            "[workspace]\n[dependencies]\naudit = { path = '../audit', optional = true }";
        workspace.write("shop/Cargo.toml", &(manifest("shop") + dependency));
        workspace.write("shop/src/main.rs", "mod spicegen;");
        workspace.write("audit/Cargo.toml", &manifest("audit"));
        workspace.write("audit/src/main.rs", "fn main() { audit::run() }");
        workspace.write("audit/src/lib.rs", &library(""));
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args([
            "metadata",
            "--offline",
            "--all-features",
            "--format-version=1",
        ]);
        let output = cargo.current_dir(workspace.path("shop")).output().unwrap();
        let metadata: cargo_metadata::Metadata = serde_json::from_slice(&output.stdout).unwrap();
        for found in metadata.packages {
            let mut package = Package::local(&found.name, found.manifest_path.parent().unwrap());
            package.id = found.id.repr;
            workspace.packages.push(package);
        }
        workspace
            .packages
            .sort_by_key(|package| package.name.clone());
        workspace
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    fn write(&self, relative: &str, text: &str) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), text).unwrap();
    }

    fn host(&self) -> Host {
        let builds = Arc::clone(&self.builds);
        Host::new().on_build(move |_| _ = builds.fetch_add(1, Ordering::Relaxed))
    }

    /// Does what an analysis with one use does. Also gives how often Cargo has been asked.
    fn analyze(&self, host: &Host, handler: &str) -> (Result<Answer, ToolFailure>, usize) {
        let request = ToolRequest {
            workspace_root: &self.path("shop"),
            target_directory: &self.path("target"),
            application: &self.packages[1],
            features: &["audit".to_owned()],
            path_packages: &[],
            tool: &self.packages[0],
            cancellation: &Cancellation::new(),
        };
        let answer = host
            .describe(&request)
            .and_then(|_| host.analyze(&request, handler, &usage()));
        (answer, self.builds.load(Ordering::Relaxed))
    }
}

fn library(comment: &str) -> String {
    format!(
        "pub fn run() {{ std::process::Command::new({TOOL:?}).status().unwrap(); }} // {comment}"
    )
}

#[test]
fn a_tool_is_built_and_started_only_when_it_has_to_be() {
    let workspace = Workspace::new();
    let host = workspace.host();
    assert_eq!(workspace.analyze(&host, "count"), (Ok(counted(1)), 1));
    workspace.write(
        "shop/src/main.rs",
        "mod spicegen; // The application is no input.",
    );
    assert_eq!(workspace.analyze(&host, "count"), (Ok(counted(2)), 1));
    assert_eq!(
        workspace.analyze(&workspace.host(), "count"),
        (Ok(counted(1)), 1)
    );

    // Cargo is asked and builds nothing, so the process stays.
    workspace.write("shop/.cargo/config.toml", "");
    assert_eq!(workspace.analyze(&host, "count"), (Ok(counted(3)), 2));

    workspace.write("audit/src/lib.rs", &library("edited"));
    assert_eq!(workspace.analyze(&host, "count"), (Ok(counted(1)), 3));

    let crashed = workspace.analyze(&host, "crash").0.unwrap_err();
    assert_eq!(
        (crashed.kind, &*crashed.output),
        (ToolFailureKind::Process, "out of luck")
    );
    assert_eq!(workspace.analyze(&host, "count"), (Ok(counted(1)), 3));

    // With a build script, only Cargo knows the inputs.
    workspace.write("audit/build.rs", "fn main() {}");
    assert_eq!(workspace.analyze(&host, "count"), (Ok(counted(1)), 4));
    assert_eq!(workspace.analyze(&host, "count"), (Ok(counted(2)), 5));

    let entries = fs::read_dir(workspace.path("audit")).unwrap();
    let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name()));
    names.sort();
    assert_eq!(names, ["Cargo.toml", "build.rs", "src"]);
}

#[test]
fn a_tool_is_built_for_this_machine_whatever_the_application_is_for() {
    let workspace = Workspace::new();
    workspace.write(
        "shop/.cargo/config.toml",
        "build.target = 'wasm32-unknown-unknown'",
    );
    assert_eq!(
        workspace.analyze(&workspace.host(), "count"),
        (Ok(counted(1)), 1)
    );
}

#[test]
fn a_failed_build_gives_cargos_words() {
    let workspace = Workspace::new();
    workspace.write("audit/src/lib.rs", "compile_error!(\"unfinished\");");
    let failure = workspace.analyze(&workspace.host(), "count").0.unwrap_err();
    assert_eq!(
        (failure.kind, &*failure.cause, failure.output.lines().next()),
        (
            ToolFailureKind::Build,
            "Cargo failed",
            Some("error: unfinished")
        )
    );
}
