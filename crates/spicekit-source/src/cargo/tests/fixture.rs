//! A temporary workspace with a Cargo home of its own.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use crate::Workspaces;
use crate::cargo::environment::Environment;
use crate::cargo::workspace::{Keep, load};
use crate::{Cancellation, CargoError, Selection, Workspace};

pub(super) struct Fixture {
    _folder: TempDir,
    pub(super) root: PathBuf,
    pub(super) environment: Environment,
}

impl Fixture {
    /// A workspace of the members under `crates/`, beside a framework package called `kit`.
    pub(super) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut environment = Environment::capture(folder.path()).unwrap();
        let root = environment.directory.join("my wörk (1)");
        environment.variables.retain(|name, _| {
            let name = name.to_string_lossy();
            !name.starts_with("CARGO_") && name != "RUSTFLAGS"
        });
        let mut fixture = Self {
            _folder: folder,
            root,
            environment,
        };
        fixture.set("CARGO_HOME", fixture.root.with_file_name("home"));
        fixture.root_manifest("");
        fixture.library(
            "../kit",
            "metadata.spice.framework = true\n[features]\nweb = []",
        );
        fixture
    }

    pub(super) fn set(&mut self, variable: &str, value: impl Into<std::ffi::OsString>) {
        self.environment
            .variables
            .insert(variable.into(), value.into());
    }

    pub(super) fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// `rest` continues the `[workspace]` table.
    pub(super) fn root_manifest(&self, rest: &str) {
        let start =
            "[workspace]\nresolver = '3'\nmembers = ['crates/*']\ndependencies.kit.path = '../kit'";
        self.write("Cargo.toml", &format!("{start}\n{rest}"));
    }

    /// A package named after its folder, which may end in `@version`. `rest` continues `[package]`.
    pub(super) fn manifest(&self, folder: &str, rest: &str) {
        let last = folder.rsplit('/').next().unwrap();
        let (name, version) = last.split_once('@').unwrap_or((last, "0.1.0"));
        let start = format!("[package]\nname = '{name}'\nversion = '{version}'\nedition = '2021'");
        self.write(&format!("{folder}/Cargo.toml"), &format!("{start}\n{rest}"));
    }

    pub(super) fn library(&self, folder: &str, rest: &str) {
        self.manifest(folder, rest);
        self.write(&format!("{folder}/src/lib.rs"), "");
    }

    /// A member with a binary. `rest` continues its `[dependencies]`, which hold `kit`.
    pub(super) fn application(&self, name: &str, rest: &str) {
        self.manifest(
            &format!("crates/{name}"),
            &format!("[dependencies]\nkit.workspace = true\n{rest}"),
        );
        self.write(&format!("crates/{name}/src/main.rs"), "");
    }

    /// Replaces crates.io with the folder `vendor`, and puts a package in it.
    pub(super) fn publish(&self, name_and_version: &str, rest: &str) {
        let folder = format!("../vendor/{name_and_version}");
        self.library(&folder, rest);
        self.write(&format!("{folder}/.cargo-checksum.json"), r#"{"files":{}}"#);
        self.write(
            "../.cargo/config.toml",
            "[source]\ncrates-io.replace-with = 'vendor'\nvendor.directory = 'vendor'",
        );
    }

    pub(super) fn load(&self, arguments: &str) -> Result<Workspace, CargoError> {
        self.load_in("", arguments, &Cancellation::new())
    }

    /// Loads as a command with these arguments would in `folder`.
    pub(super) fn load_in(
        &self,
        folder: &str,
        arguments: &str,
        cancellation: &Cancellation,
    ) -> Result<Workspace, CargoError> {
        let mut selection = Selection::default();
        let mut keep = Keep::FrameworkUsers;
        let mut words = arguments.split_whitespace().map(str::to_owned);
        while let Some(flag) = words.next() {
            match flag.as_str() {
                "-p" => selection.packages.extend(words.next()),
                "--bin" => selection.bins.extend(words.next()),
                "--features" => selection.features.extend(words.next()),
                "--target" => selection.target = words.next(),
                "--manifest-path" => selection.manifest_path = words.next().map(PathBuf::from),
                "--workspace" => selection.workspace = true,
                "--all-features" => selection.all_features = true,
                "--no-default-features" => selection.no_default_features = true,
                "--release" => selection.release = true,
                "--locked" => selection.locked = true,
                "--keep-all" => keep = Keep::All,
                _ => panic!("unknown flag {flag}"),
            }
        }
        let directory = self.root.join(folder).components().collect();
        load(
            &Workspaces::default(),
            &selection,
            keep,
            &Environment {
                directory,
                ..self.environment.clone()
            },
            cancellation,
        )
    }

    /// A line for each crate of each graph, or the error.
    pub(super) fn describe(&self, arguments: &str) -> String {
        let workspace = match self.load(arguments) {
            Ok(workspace) => workspace,
            Err(error) => return format!("{error:?}\n"),
        };
        let mut text = String::new();
        for graph in &workspace.members {
            writeln!(text, "{}", graph.package().name).unwrap();
            for krate in graph.ids().map(|id| graph.get(id)) {
                let package = &krate.package;
                write!(
                    text,
                    "  {:?} {} {} {:?}",
                    krate.kind, krate.target_name, package.version, package.origin
                )
                .unwrap();
                for feature in &krate.features {
                    write!(text, " +{feature}").unwrap();
                }
                for dependency in &krate.dependencies {
                    let package = &graph.get(dependency.id).package;
                    write!(
                        text,
                        " {}={}@{}",
                        dependency.name, package.name, package.version
                    )
                    .unwrap();
                }
                text.push('\n');
            }
        }
        for name in &workspace.skipped {
            writeln!(text, "{name} is skipped").unwrap();
        }
        text
    }
}
