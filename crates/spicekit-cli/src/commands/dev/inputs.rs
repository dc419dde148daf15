//! Which files the application is made from, and whether they have changed.
//!
//! Inputs are listed, and all else is ignored. That is why no swap file, database or log needs a
//! rule of its own. They are compared by content, so it does not matter how an editor saves.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use super::freshness::Digests;
use super::settings::is_settings_file;

/// What Cargo reads in a workspace's or a package's folder.
const CARGO_FILES: [&str; 6] = [
    "Cargo.toml",
    "Cargo.lock",
    ".cargo/config.toml",
    ".cargo/config",
    "rust-toolchain.toml",
    "rust-toolchain",
];
const GENERATED_FOLDER: &str = "spicegen";

/// Where to look for inputs.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Sources {
    pub(super) workspace_root: PathBuf,
    pub(super) target_directory: PathBuf,
    /// The folders of the selected packages and of their path dependencies.
    pub(super) packages: BTreeSet<PathBuf>,
    /// The files and folders that the last build read.
    pub(super) compiled: BTreeSet<PathBuf>,
    /// The settings folder that the user named.
    pub(super) settings: Option<PathBuf>,
}

/// How the inputs differ from before.
#[derive(Debug, PartialEq)]
pub(super) enum Difference {
    None,
    /// A file was written with the content that it had.
    Saved,
    Changed(Vec<PathBuf>),
}

#[derive(Debug, PartialEq)]
struct State {
    digest: u64,
    modified: Option<SystemTime>,
}

/// The inputs at one moment.
#[derive(Debug, Default)]
pub(super) struct Inputs {
    /// A file that is wanted and missing has no state.
    files: BTreeMap<PathBuf, Option<State>>,
}

impl Inputs {
    /// Reads the inputs. `watch` gets each folder before anything in it is read.
    pub(super) fn read(sources: &Sources, watch: &mut dyn FnMut(&Path)) -> Self {
        let mut reading = Reading {
            inputs: Self::default(),
            sources,
            followed: BTreeSet::new(),
            watch,
        };
        for folder in sources.packages.iter().chain([&sources.workspace_root]) {
            for name in CARGO_FILES {
                reading.file(&folder.join(name));
            }
        }
        for folder in sources.packages.iter().chain(&sources.settings) {
            reading.folder(folder, &may_be_input);
        }
        for path in &sources.compiled {
            match path.is_dir() {
                true => reading.folder(path, &|name| !is_editors_own(name)),
                false => reading.file(path),
            }
        }
        reading.inputs
    }

    /// Whether an event at this path can concern an input.
    pub(super) fn may_involve(&self, sources: &Sources, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let mut from_here = self.files.range(path.to_owned()..);
        let holds_input = from_here.next().is_some_and(|(it, _)| it.starts_with(path));
        let mut folders = path.ancestors();
        !sources.excludes(path)
            && (holds_input
                || may_be_input(&name)
                || path.is_dir()
                || (!is_editors_own(&name) && folders.any(|it| sources.compiled.contains(it))))
    }

    /// The digests of those among these files that exist.
    pub(super) fn digests(&self, paths: &BTreeSet<PathBuf>) -> Digests {
        let digest = |path: &PathBuf| Some((path.clone(), self.files.get(path)?.as_ref()?.digest));
        paths.iter().filter_map(digest).collect()
    }

    pub(super) fn difference_from(&self, before: &Self) -> Difference {
        let digest = |inputs: &Self, path| Some(inputs.files.get(path)?.as_ref()?.digest);
        let paths: BTreeSet<_> = self.files.keys().chain(before.files.keys()).collect();
        let changed = paths.into_iter();
        let changed = changed.filter(|path| digest(self, *path) != digest(before, *path));
        match changed.cloned().collect::<Vec<_>>() {
            paths if !paths.is_empty() => Difference::Changed(paths),
            _ if self.files != before.files => Difference::Saved,
            _ => Difference::None,
        }
    }
}

impl Sources {
    fn excludes(&self, path: &Path) -> bool {
        let is_generated = |package: &PathBuf| {
            let inside = path.strip_prefix(package);
            inside.is_ok_and(|inside| inside.iter().any(|name| name == GENERATED_FOLDER))
        };
        path.starts_with(&self.target_directory) || self.packages.iter().any(is_generated)
    }
}

struct Reading<'a> {
    inputs: Inputs,
    sources: &'a Sources,
    /// The folders that links have led to. Links can form a circle.
    followed: BTreeSet<PathBuf>,
    watch: &'a mut dyn FnMut(&Path),
}

impl Reading<'_> {
    fn folder(&mut self, folder: &Path, is_input: &dyn Fn(&str) -> bool) {
        // Cargo tags every target folder so, also those that this build does not use.
        if self.sources.excludes(folder) || folder.join("CACHEDIR.TAG").exists() {
            return;
        }
        (self.watch)(folder);
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (name, path) = (entry.file_name(), entry.path());
            let name = name.to_string_lossy();
            let is_folder = entry
                .file_type()
                .is_ok_and(|kind| kind.is_dir() || (kind.is_symlink() && self.follows(&path)));
            if !is_folder {
                if is_input(&name) {
                    self.file(&path);
                }
            } else if !(name.starts_with('.')
                || name == "node_modules"
                || path.join("Cargo.toml").exists())
            {
                self.folder(&path, is_input);
            }
        }
    }

    /// Whether to enter a link. Outside `src`, one may lead to any amount of data.
    fn follows(&mut self, link: &Path) -> bool {
        let mut packages = self.sources.packages.iter();
        packages.any(|package| link.starts_with(package.join("src")))
            && link.is_dir()
            && dunce::canonicalize(link).is_ok_and(|folder| self.followed.insert(folder))
    }

    fn file(&mut self, path: &Path) {
        let path = without_dots(path);
        if self.inputs.files.contains_key(&path) || self.sources.excludes(&path) {
            return;
        }
        if let Some(folder) = path.ancestors().skip(1).find(|it| it.is_dir()) {
            (self.watch)(folder);
        }
        // Reading a pipe would never end.
        let metadata = fs::metadata(&path).ok().filter(fs::Metadata::is_file);
        let content = metadata.as_ref().and_then(|_| fs::read(&path).ok());
        let state = content.as_ref().map(|content| {
            let mut hasher = DefaultHasher::new();
            hasher.write(content);
            State {
                digest: hasher.finish(),
                modified: metadata.and_then(|it| it.modified().ok()),
            }
        });
        self.inputs.files.insert(path.clone(), state);
        if path.is_symlink()
            && let Ok(target) = dunce::canonicalize(&path)
        {
            self.file(&target);
        }
        if path.extension().is_some_and(|it| it == "rs") {
            let text = String::from_utf8_lossy(content.as_deref().unwrap_or_default());
            for embedded in embedded_files(&text) {
                self.file(&path.with_file_name(embedded));
            }
        }
    }
}

fn may_be_input(name: &str) -> bool {
    !is_editors_own(name) && (name.ends_with(".rs") || is_settings_file(name))
}

/// Swap files, locks and backups, such as `.a.rs.swp`, `.#a.rs`, `#a.rs#` and `a.rs~`.
fn is_editors_own(name: &str) -> bool {
    name.starts_with(['.', '#']) || name.ends_with('~')
}

/// The paths that `include_str!` and its kin name. Cargo lists them only after a build that
/// succeeded, and a file that is missing is just what keeps a build from succeeding.
fn embedded_files(text: &str) -> impl Iterator<Item = &str> {
    text.split("include").skip(1).filter_map(|rest| {
        let rest = ["_str!", "_bytes!", "!"]
            .iter()
            .find_map(|end| rest.strip_prefix(end))?;
        let rest = rest.trim_start().strip_prefix('(')?.trim_start();
        Some(rest.strip_prefix('"')?.split_once('"')?.0)
    })
}

/// The path as the watcher will report it.
fn without_dots(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = result.pop(),
            other => result.push(other),
        }
    }
    result
}

/// The paths in the Makefile rule that Cargo writes beside an executable.
pub(super) fn dependency_list(rule_file: &Path) -> BTreeSet<PathBuf> {
    let rule = fs::read_to_string(rule_file).unwrap_or_default();
    let rule = rule.replace("\\ ", "\0");
    let words = rule.split_ascii_whitespace().skip(1);
    let paths = words.map(|word| without_dots(Path::new(&word.replace('\0', " "))));
    paths.filter(|path| path.is_absolute()).collect()
}

#[cfg(test)]
mod tests;
