//! Running `cargo test`.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::Context;
use spicekit_compiler::Selection;

pub(crate) use super::time_limit::TimeLimit;
use super::{judge, run, selection_options, test_targets, workspace_command};
use crate::arguments::NetworkArguments;
use crate::failure::{Failure, Outcome};
use crate::shell::Shell;

/// The tests that one call of `cargo test` covers.
#[derive(Clone)]
pub(crate) struct Suite {
    selection: Selection,
    /// Cargo's options for the packages, targets and features.
    options: Vec<String>,
    network: NetworkArguments,
}

impl Suite {
    /// Every test of the selected packages.
    pub(crate) fn new(selection: Selection, network: NetworkArguments) -> Self {
        Self {
            options: selection_options(&selection),
            selection,
            network,
        }
    }

    /// The unit tests of one binary of a package, or else of its library.
    pub(crate) fn of_crate(
        package: Selection,
        binary: Option<String>,
        network: NetworkArguments,
    ) -> Self {
        let mut suite = Self::new(package, network);
        let target = binary.map_or("--lib".to_owned(), |name| format!("--bin={name}"));
        suite.options.push(target);
        suite
    }

    /// The integration tests of a package by name, apart from those that cannot be listed.
    pub(crate) fn of_test_targets(
        package: &Selection,
        network: NetworkArguments,
    ) -> Outcome<Vec<(String, Self)>> {
        let with_suite = |name: String| {
            let mut suite = Self::new(package.clone(), network);
            suite.options.push(format!("--test={name}"));
            (name, suite)
        };
        let names = test_targets::listable(package)?;
        Ok(names.into_iter().map(with_suite).collect())
    }

    pub(crate) fn compile(&self, shell: &Shell) -> Outcome {
        let mut command = self.command(shell);
        command.arg("--no-run");
        run(command, |_| {})
    }

    /// Compiles the tests, and returns their names.
    pub(crate) fn list(&self, shell: &Shell) -> Outcome<Vec<String>> {
        let mut command = self.command(shell);
        command.args(["--", "--list"]);
        let listing = output(command)?;
        let names = listing
            .lines()
            .filter_map(|line| line.strip_suffix(": test"));
        Ok(names.map(str::to_owned).collect())
    }

    /// Runs the tests, with these arguments for the test binaries.
    pub(crate) fn run<'a>(
        &self,
        shell: &Shell,
        arguments: impl Iterator<Item = &'a String>,
        limit: Option<&mut TimeLimit>,
    ) -> Outcome {
        let mut command = self.command(shell);
        command.arg("--").args(arguments);
        let Some(limit) = limit else {
            return run(command, |_| {});
        };
        match limit.run(command).context("could not run `cargo`")? {
            Some(status) => judge(status),
            None => Err(Failure::new(format!(
                "the tests did not end within {limit}"
            ))),
        }
    }

    fn command(&self, shell: &Shell) -> Command {
        let mut command = workspace_command("test", shell, &self.selection, self.network);
        command.args(&self.options);
        command
    }
}

/// For each selected package and each path dependency, by name, a selection of it alone.
///
/// Each has the features that it gets in the whole selection. With only its default ones, a library
/// could lack the very code that the application uses, and that code's tests.
pub(crate) fn local_packages(
    shell: &Shell,
    selection: &Selection,
    network: NetworkArguments,
) -> Outcome<BTreeMap<String, Selection>> {
    let mut command = workspace_command("tree", shell, selection, network);
    command
        .args(["--edges=normal", "--prefix=none", "--format={f}|{p}"])
        .args(selection_options(&Selection {
            bins: Vec::new(),
            release: false,
            ..selection.clone()
        }));
    let tree = anstream::adapter::strip_str(&output(command)?).to_string();
    // A line is like `default,stripe|billing v0.1.0 (/shop/billing)`.
    let package = |line: &str| {
        let (features, package) = line.trim_end_matches(" (*)").split_once('|')?;
        let (name, _) = package.split_once(' ')?;
        let folder = Path::new(package.split_once(" (")?.1.strip_suffix(')')?);
        let alone = Selection {
            manifest_path: Some(folder.join("Cargo.toml")),
            // A workspace's root stands for its default members, unless it is named.
            packages: vec![name.to_owned()],
            workspace: false,
            bins: Vec::new(),
            features: features.split_terminator(',').map(str::to_owned).collect(),
            all_features: false,
            no_default_features: true,
            ..selection.clone()
        };
        folder.is_absolute().then(|| (name.to_owned(), alone))
    };
    Ok(tree.lines().filter_map(package).collect())
}

fn output(mut command: Command) -> Outcome<String> {
    command.stdout(Stdio::piped());
    let mut bytes = Vec::new();
    let mut reading = Ok(0);
    run(command, |child| {
        if let Some(mut output) = child.stdout.take() {
            reading = output.read_to_end(&mut bytes);
        }
    })?;
    reading.context("could not read what `cargo` printed")?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
