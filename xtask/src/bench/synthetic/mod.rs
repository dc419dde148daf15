//! Synthetic applications of any size: ten beans and a thousand lines to a file.

mod graph;
mod source;
mod twins;
mod wirings;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};

use graph::Graph;
pub(super) use twins::{Twins, Wiring};

/// An application on disk that depends only on `spicekit`, with `web`.
#[derive(Clone)]
pub(super) struct Application {
    pub(super) directory: PathBuf,
    graph: Graph,
}

impl Application {
    /// Writes the files that differ, so that an earlier build stays fresh. `beans` is a multiple
    /// of 100, and `spicekit` is the folder of that crate.
    pub(super) fn write(directory: PathBuf, beans: usize, spicekit: &Path) -> Result<Self> {
        let graph = Graph::new(beans);
        fs::create_dir_all(directory.join("src"))?;
        write(directory.join("Cargo.toml"), source::manifest(spicekit)?)?;
        write(directory.join("src/main.rs"), source::main(graph))?;
        let application = Self { directory, graph };
        for module in graph.modules() {
            write(
                application.module_path(module),
                source::module(graph, module, None),
            )?;
        }
        Ok(application)
    }

    pub(super) fn generated_directory(&self) -> PathBuf {
        self.directory.join("src/spicegen")
    }

    /// Runs `work` while a constructor in the middle of the graph has one more dependency, under a
    /// name that no cache has seen. The file then gets back its text and its time, so that Cargo
    /// sees no change.
    pub(super) fn with_signature_edit<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (path, original) = self.signature_edit(None);
        let modified = fs::metadata(&path)?.modified()?;
        let parameter = format!(
            "_added_{}",
            SystemTime::now().duration_since(UNIX_EPOCH)?.as_nanos()
        );
        fs::write(&path, self.signature_edit(Some(&parameter)).1)?;
        let result = work();
        fs::write(&path, original)?;
        fs::File::options()
            .write(true)
            .open(&path)?
            .set_modified(modified)?;
        result
    }

    /// The file of that constructor, and its text with this parameter added.
    pub(super) fn signature_edit(&self, parameter: Option<&str>) -> (PathBuf, String) {
        let module = self.graph.modules().len() / 2;
        let text = source::module(self.graph, module, parameter);
        (self.module_path(module), text)
    }

    fn module_path(&self, module: usize) -> PathBuf {
        self.directory
            .join(format!("src/{}.rs", source::module_name(module)))
    }
}

/// Leaves a file that has this text alone, so that Cargo sees no change.
fn write(path: PathBuf, text: String) -> Result<()> {
    if fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    fs::write(&path, text).with_context(|| format!("could not write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn sources(application: &Application) -> BTreeMap<PathBuf, (String, SystemTime)> {
        let paths = application
            .graph
            .modules()
            .map(|module| application.module_path(module));
        let read = |path: &Path| {
            (
                fs::read_to_string(path).unwrap(),
                path.metadata().unwrap().modified().unwrap(),
            )
        };
        paths.map(|path| (path.clone(), read(&path))).collect()
    }

    #[test]
    fn a_thousand_beans_fill_a_hundred_files_and_a_hundred_thousand_lines() {
        let folder = tempfile::tempdir().unwrap();
        let application =
            Application::write(folder.path().to_owned(), 1_000, Path::new("kit")).unwrap();
        let files = sources(&application);
        let lines: Vec<_> = files.values().flat_map(|(text, _)| text.lines()).collect();
        assert_eq!((files.len(), lines.len()), (100, 100_000));
        let count = |start: &str| lines.iter().filter(|line| line.starts_with(start)).count();
        let annotations = [
            "#[component]",
            "#[service]",
            "#[service(implements",
            "#[bean]",
            "#[controller",
        ];
        assert_eq!(annotations.map(count), [400, 300, 100, 190, 10]);
    }

    #[test]
    fn an_edit_changes_one_line_in_a_new_way_and_is_undone() {
        let folder = tempfile::tempdir().unwrap();
        let application =
            Application::write(folder.path().to_owned(), 100, Path::new("kit")).unwrap();
        let before = sources(&application);
        let edit = || {
            application
                .with_signature_edit(|| Ok(sources(&application)))
                .unwrap()
        };
        let text = |files: &BTreeMap<_, (String, _)>| {
            files
                .values()
                .map(|(text, _)| text.as_str())
                .collect::<String>()
        };
        let (original, first, second) = (text(&before), text(&edit()), text(&edit()));
        assert_eq!(
            original
                .lines()
                .zip(first.lines())
                .filter(|(old, new)| old != new)
                .count(),
            1
        );
        assert!(first != second);
        assert!(sources(&application) == before);
        syn::parse_file(&first).unwrap();
    }
}
