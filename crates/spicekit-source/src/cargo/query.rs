//! Asking Cargo and rustc.
//!
//! There are two rounds, and the commands of a round run at the same time. The first learns the
//! members and the host, which settle what the selection means. The second gets the `cfg` options,
//! the workspace's metadata, and a `cargo tree` for each selected member: one for all of them would
//! merge their features.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::thread;

use cargo_metadata::{Metadata, MetadataCommand, PackageId};
use toml::Table;

use super::assembly::{Assembly, Resolution, is_framework};
use super::choice::{self, Choice};
use super::configuration::{Configuration, read_toml};
use super::inputs::Inputs;
use super::platform::Platform;
use super::process::run;
use super::tree::{self, Tree};
use super::workspace::Keep;
use super::{CargoError, Selection, Workspace, stand_in};
use crate::Cancellation;
use crate::concurrency::{CORES, join, map_concurrently};

pub(super) struct Query<'load> {
    pub(super) selection: &'load Selection,
    pub(super) keep: Keep,
    pub(super) manifest: &'load Path,
    pub(super) configuration: &'load Configuration<'load>,
    pub(super) cancellation: &'load Cancellation,
}

impl Query<'_> {
    /// Adds to `inputs` all that the answer turns out to depend on.
    pub(super) fn ask(&self, inputs: &mut Inputs) -> Result<Workspace, CargoError> {
        let (members, platform) = thread::scope(|scope| {
            let platform = scope
                .spawn(|| Platform::detect(self.selection, self.configuration, self.cancellation));
            (
                self.metadata(self.cargo(&["metadata", "--no-deps"], self.manifest)),
                join(platform),
            )
        });
        let (members, platform) = (members?, platform?);
        let root = members.workspace_root.as_std_path();
        let root_manifest = read_toml(&root.join("Cargo.toml")).unwrap_or_default();
        inputs.add_toolchain(&platform.sysroot);
        inputs.add_workspace(root, &root_manifest);
        members
            .packages
            .iter()
            .for_each(|member| inputs.add_package(member));

        let choices = choice::choose(self.selection, &members)?;
        let shared = OnceLock::new();
        let (options, trees) = thread::scope(|scope| {
            let options = scope.spawn(|| platform.options(&root_manifest));
            scope.spawn(|| shared.set(self.resolve_workspace(&choices, &platform.triple)));
            let trees = map_concurrently(&choices, *CORES, |choice| {
                let is_wanted = self.may_be_wanted(choice, shared.get());
                is_wanted.then(|| self.tree(choice, &platform.triple))
            });
            (join(options), trees)
        });
        let options = options?;
        self.cancellation.check()?;
        let shared = shared.wait();
        if let Ok(resolution) = shared {
            resolution
                .packages
                .values()
                .for_each(|package| inputs.add_package(package));
        }

        let mut workspace = Workspace {
            root: root.to_owned(),
            target_directory: members.target_directory.clone().into(),
            members: Vec::new(),
            skipped: Vec::new(),
        };
        for (choice, tree) in choices.iter().zip(trees) {
            // Asking again makes the result the same whichever command finished first.
            let Some(tree) = tree
                .filter(|_| self.may_be_wanted(choice, Some(shared)))
                .transpose()?
            else {
                workspace.skipped.push(choice.package.name.to_string());
                continue;
            };
            let package = choice.package;
            let assembly = shared
                .as_ref()
                .ok()
                .map(|resolution| Assembly::new(&tree, package, &package.id, resolution));
            let alone;
            let assembly = match assembly {
                Some(assembly) if assembly.is_complete => assembly,
                // What is still missing after this is a dependency without a library, which Cargo ignores.
                _ => {
                    alone = self.resolve_alone(choice, &platform.triple, root, &root_manifest)?;
                    let (id, resolution) = &alone;
                    let others = resolution.packages.values().filter(|other| other.id != *id);
                    others.for_each(|other| inputs.add_package(other));
                    Assembly::new(&tree, package, id, resolution)
                }
            };
            if self.keep == Keep::All || assembly.reaches_framework() {
                workspace
                    .members
                    .push(Arc::new(assembly.into_graph(self.selection, &options)?));
            } else {
                workspace.skipped.push(package.name.to_string());
            }
        }
        Ok(workspace)
    }

    /// In a large workspace, this saves a `cargo tree` for most members that do not use Spicekit.
    fn may_be_wanted(
        &self,
        choice: &Choice<'_>,
        shared: Option<&Result<Resolution, CargoError>>,
    ) -> bool {
        match shared {
            _ if self.keep == Keep::All => true,
            _ if is_framework(choice.package) => false,
            Some(Ok(resolution)) => resolution.may_reach_framework(&choice.package.id),
            _ => true,
        }
    }

    /// Resolves every member with at least the features that the choices ask for.
    fn resolve_workspace(
        &self,
        choices: &[Choice<'_>],
        triple: &str,
    ) -> Result<Resolution, CargoError> {
        // Under resolver 1, features that name no member go to the package of this manifest.
        let manifest = choices.first().map_or(self.manifest, |first| {
            first.package.manifest_path.as_std_path()
        });
        let mut features = BTreeSet::new();
        for (index, choice) in choices.iter().enumerate() {
            features.extend(choice.features.iter().map(|feature| {
                if index == 0 || feature.contains('/') {
                    feature.clone()
                } else {
                    format!("{}/{feature}", choice.package.name)
                }
            }));
        }
        let mut cargo = self.cargo(
            &["metadata", &format!("--filter-platform={triple}")],
            manifest,
        );
        cargo.args(
            features
                .iter()
                .map(|feature| format!("--features={feature}")),
        );
        cargo.args(self.selection.all_features.then_some("--all-features"));
        cargo.args(self.selection.locked.then_some("--locked"));
        self.metadata(cargo).map(Resolution::new)
    }

    /// Resolves a stand-in for one member, and gives its id too.
    fn resolve_alone(
        &self,
        choice: &Choice<'_>,
        triple: &str,
        root: &Path,
        root_manifest: &Table,
    ) -> Result<(PackageId, Resolution), CargoError> {
        let failed = |cause: &dyn std::fmt::Display| CargoError::Failed {
            message: format!(
                "could not resolve `{}` in a temporary folder: {cause}",
                choice.package.name
            ),
        };
        let folder = tempfile::tempdir().map_err(|error| failed(&error))?;
        stand_in::write(folder.path(), choice.package, root, root_manifest)
            .map_err(|error| failed(&error))?;
        let mut cargo = self.cargo(
            &["metadata", &format!("--filter-platform={triple}")],
            &folder.path().join("Cargo.toml"),
        );
        let features = choice
            .features
            .iter()
            .filter(|feature| stand_in::keeps(choice.package, feature));
        cargo.args(self.feature_flags(features));
        let mut metadata = self.metadata(cargo)?;
        let id = metadata
            .workspace_members
            .pop()
            .ok_or_else(|| failed(&"Cargo found no package"))?;
        Ok((id, Resolution::new(metadata)))
    }

    fn tree(&self, choice: &Choice<'_>, triple: &str) -> Result<Tree, CargoError> {
        let mut cargo = self.cargo(&tree::ARGUMENTS, choice.package.manifest_path.as_std_path());
        // Without `--target`, even the host's, the tree mixes up the host's and the target's copies of a package.
        cargo
            .arg(format!("--target={triple}"))
            .arg(format!("--package={}", choice.package.id));
        cargo
            .args(self.feature_flags(&choice.features))
            .args(self.selection.locked.then_some("--locked"));
        Tree::parse(&run(&mut cargo, self.cancellation)?)
    }

    fn feature_flags<'a>(&self, features: impl IntoIterator<Item = &'a String>) -> Vec<String> {
        let mut flags: Vec<_> = features
            .into_iter()
            .map(|feature| format!("--features={feature}"))
            .collect();
        flags.extend(
            self.selection
                .all_features
                .then(|| "--all-features".to_owned()),
        );
        flags.extend(
            self.selection
                .no_default_features
                .then(|| "--no-default-features".to_owned()),
        );
        flags
    }

    fn metadata(&self, mut cargo: Command) -> Result<Metadata, CargoError> {
        let output = run(cargo.arg("--format-version=1"), self.cancellation)?;
        MetadataCommand::parse(output).map_err(|error| CargoError::Failed {
            message: error.to_string(),
        })
    }

    fn cargo(&self, arguments: &[&str], manifest: &Path) -> Command {
        let mut cargo = self
            .configuration
            .environment
            .command(&self.configuration.cargo());
        cargo
            .args(arguments)
            .args(["--offline", "--color=never", "--manifest-path"])
            .arg(manifest);
        cargo
    }
}
