//! One synthetic application in several wirings, as the packages of one Cargo workspace.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::Result;

use super::graph::{Bean, Graph};
use super::{source, wirings, write};

/// Who builds the beans.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wiring {
    Generated,
    ByHand,
    Shaku,
    Nject,
}

impl Wiring {
    const ALL: [Self; 4] = [Self::Generated, Self::ByHand, Self::Shaku, Self::Nject];

    fn name(self) -> &'static str {
        match self {
            Self::Generated => "generated",
            Self::ByHand => "by-hand",
            Self::Shaku => "shaku",
            Self::Nject => "nject",
        }
    }
}

pub(crate) struct Twins {
    workspace: PathBuf,
    /// Shared by every size, so that the dependencies are built once.
    target: PathBuf,
    beans: usize,
    graph: Graph,
}

impl Twins {
    /// Writes the files that differ into a workspace under `parent`. Ours is not generated yet.
    pub(crate) fn write(parent: &Path, beans: usize, repository: &Path) -> Result<Self> {
        let twins = Self {
            workspace: parent.join(format!("twins-{beans}")),
            target: parent.join("twins-target"),
            beans,
            graph: Graph::new(beans),
        };
        for wiring in Wiring::ALL {
            twins.write_package(wiring, repository)?;
        }
        let members = Wiring::ALL.map(Wiring::name);
        let manifest = format!("[workspace]\nresolver = \"3\"\nmembers = {members:?}\n");
        write(twins.workspace.join("Cargo.toml"), manifest)?;
        // The same versions as the repository uses. Cargo adds the peers.
        fs::copy(
            repository.join("Cargo.lock"),
            twins.workspace.join("Cargo.lock"),
        )?;
        Ok(twins)
    }

    fn write_package(&self, wiring: Wiring, repository: &Path) -> Result<()> {
        let (directory, graph) = (self.package_directory(wiring), self.graph);
        fs::create_dir_all(directory.join("src"))?;
        // A JSON string is a TOML string too.
        let spicekit = serde_json::to_string(&repository.join("crates/spicekit"))?;
        let (dependencies, wiring_file) = match wiring {
            Wiring::Generated => (
                format!("spicekit = {{ path = {spicekit}, features = [\"web\"] }}\n"),
                None,
            ),
            Wiring::ByHand => (wirings::SERVER.to_owned(), Some(wirings::by_hand(graph))),
            Wiring::Shaku => (
                format!("{}shaku = \"=0.6.3\"\n", wirings::SERVER),
                Some(wirings::shaku(graph)),
            ),
            Wiring::Nject => (
                format!("{}nject = \"=0.5.1\"\n", wirings::SERVER),
                Some(wirings::nject(graph)),
            ),
        };
        let manifest = format!(
            "[package]\nname = \"{}\"\nversion = \"0.1.0\"\nedition = \"2024\"\npublish = false\n\n[dependencies]\n{dependencies}",
            self.package(wiring)
        );
        write(directory.join("Cargo.toml"), manifest)?;
        let main = match wiring_file {
            Some(text) => {
                write(directory.join("src/wiring.rs"), text)?;
                wirings::main(graph)
            }
            None => source::main(graph),
        };
        write(directory.join("src/main.rs"), main)?;
        for module in graph.modules() {
            let (path, text) = self.module(wiring, module);
            write(path, text)?;
        }
        Ok(())
    }

    fn module(&self, wiring: Wiring, module: usize) -> (PathBuf, String) {
        let file = format!("src/{}.rs", source::module_name(module));
        let text = match wiring {
            Wiring::Generated => source::module(self.graph, module, None),
            Wiring::ByHand | Wiring::Nject => source::plain_module(self.graph, module),
            Wiring::Shaku => source::plain_module(self.graph, module)
                .replace(": Send + Sync {", ": shaku::Interface {"),
        };
        (self.package_directory(wiring).join(file), text)
    }

    pub(crate) fn package_directory(&self, wiring: Wiring) -> PathBuf {
        self.workspace.join(wiring.name())
    }

    fn package(&self, wiring: Wiring) -> String {
        format!("{}-{}", wiring.name(), self.beans)
    }

    /// Builds one program. Selecting the workspace gives all of them the same build of axum and tokio.
    pub(crate) fn build(&self, wiring: Wiring, profile: &str) -> Command {
        let mut cargo = self.cargo("build", profile);
        cargo.args(["--workspace", "--bin", &self.package(wiring)]);
        cargo
    }

    /// Removes one program and its incremental state, and leaves its dependencies.
    pub(crate) fn clean(&self, wiring: Wiring, profile: &str) -> Command {
        let mut cargo = self.cargo("clean", profile);
        cargo.args(["--package", &self.package(wiring)]);
        cargo
    }

    fn cargo(&self, command: &str, profile: &str) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args([command, "--color=never", "--profile", profile])
            .current_dir(&self.workspace)
            .env("CARGO_TARGET_DIR", &self.target);
        cargo
    }

    pub(crate) fn release_program(&self, wiring: Wiring) -> PathBuf {
        let name = self.package(wiring) + std::env::consts::EXE_SUFFIX;
        self.target.join("release").join(name)
    }

    /// Gives one method in the middle of the graph a body that no build has seen.
    pub(crate) fn edit_body(&self, wiring: Wiring) -> Result<()> {
        let (path, text) = self.module(wiring, self.graph.modules().len() / 2);
        let number = SystemTime::now().duration_since(UNIX_EPOCH)?.as_nanos();
        write(path, source::with_body_edit(&text, number))
    }

    /// The path of a request that has the last bean quote `calls` prices, and the right answer.
    pub(crate) fn request(&self, calls: u64) -> (String, u64) {
        let controller = Bean(self.beans - 1);
        let quotes = (0..calls).map(|amount| source::quote(self.graph, controller, amount));
        (
            format!("/{}/{calls}", source::variable(controller)),
            quotes.sum(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_twin_differs_only_by_annotations_constructors_and_extractors() {
        let graph = Graph::new(100);
        let lines = |text: String| -> Vec<String> {
            let text = text.replace("spicekit::web", "axum::extract");
            let mut lines = Vec::from_iter(text.lines().map(|line| line.trim().to_owned()));
            let is_wiring = |line: &str| {
                let starts = ["#[", "use spicekit", "impl ", "pub fn new(", "Self {", "}"];
                line.is_empty() || starts.iter().any(|start| line.starts_with(start))
            };
            lines.retain(|line| !is_wiring(line));
            lines
        };
        for module in graph.modules() {
            let plain = source::plain_module(graph, module);
            assert!(!plain.contains("spicekit") && !plain.contains("#["));
            assert_eq!(lines(plain), lines(source::module(graph, module, None)));
        }
    }

    #[test]
    fn a_body_edit_changes_one_line_of_each_wiring() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("Cargo.lock"), "").unwrap();
        let twins = Twins::write(folder.path(), 100, folder.path()).unwrap();
        for wiring in Wiring::ALL {
            let (path, original) = twins.module(wiring, 5);
            twins.edit_body(wiring).unwrap();
            let edited = fs::read_to_string(path).unwrap();
            let changed = original
                .lines()
                .zip(edited.lines())
                .filter(|(old, new)| old != new);
            assert_eq!(changed.count(), 1);
            syn::parse_file(&edited).unwrap();
        }
    }
}
