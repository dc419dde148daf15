//! Cargo's configuration files, for the few keys that stable Cargo has no command to print.
//!
//! A file that does not parse counts as empty here. Cargo reads it too, and reports the fault.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::environment::{Environment, normalize};

pub(super) struct Configuration<'environment> {
    pub(super) environment: &'environment Environment,
    /// Every path that was tried, whether or not a file is there.
    pub(super) paths: BTreeSet<PathBuf>,
    /// The strongest first.
    files: Vec<File>,
}

struct File {
    /// What relative paths start from: the folder above the file's own.
    base: PathBuf,
    table: Table,
}

impl<'environment> Configuration<'environment> {
    pub(super) fn read(environment: &'environment Environment) -> Self {
        let mut configuration = Self {
            environment,
            paths: BTreeSet::new(),
            files: Vec::new(),
        };
        let local = environment
            .directory
            .ancestors()
            .map(|folder| folder.join(".cargo"));
        for folder in local.chain(environment.home("CARGO_HOME", ".cargo")) {
            let legacy = folder.join("config");
            let path = if legacy.exists() {
                legacy.clone()
            } else {
                folder.join("config.toml")
            };
            configuration.add(&path);
            configuration.paths.insert(legacy);
        }
        configuration
    }

    fn add(&mut self, path: &Path) {
        let path = normalize(path);
        if !self.paths.insert(path.clone()) {
            return;
        }
        let (Some(table), Some(folder)) = (read_toml(&path), path.parent()) else {
            return;
        };
        let includes = table
            .get("include")
            .and_then(Value::as_array)
            .cloned()
            .unwrap_or_default();
        self.files.push(File {
            base: folder.parent().unwrap_or(folder).to_owned(),
            table,
        });
        for include in includes.iter().rev() {
            if let Some(included) = include.get("path").unwrap_or(include).as_str() {
                self.add(&folder.join(included));
            }
        }
    }

    /// Each value of a key with its base folder, the strongest first.
    pub(super) fn values<'a>(
        &'a self,
        key: &'a [&str],
    ) -> impl Iterator<Item = (&'a Value, &'a Path)> {
        self.files
            .iter()
            .filter_map(|file| Some((lookup(&file.table, key)?, file.base.as_path())))
    }

    /// The variable that overrides a key: `CARGO_BUILD_TARGET` for `build.target`.
    pub(super) fn variable(&self, key: &[&str]) -> Option<&'environment str> {
        let name = key.join("_").replace(['-', '.'], "_").to_uppercase();
        self.environment.text(&format!("CARGO_{name}"))
    }

    /// A key that holds an array or a string of words. Arrays add up, the weakest first, while a
    /// string hides weaker ones. The variable comes last.
    pub(super) fn words(&self, key: &[&str]) -> Vec<String> {
        let mut words: Vec<&str> = Vec::new();
        for (value, _) in self.values(key) {
            if let Some(text) = value.as_str() {
                words.extend(text.split_whitespace());
                break;
            }
            words.splice(0..0, strings(Some(value)));
        }
        words.extend(self.variable(key).unwrap_or_default().split_whitespace());
        words.into_iter().map(str::to_owned).collect()
    }

    /// The target folder, unless it is the workspace's own `target`.
    pub(super) fn target_directory(&self) -> Option<PathBuf> {
        let (path, base) = self.path("CARGO_TARGET_DIR", &["build", "target-dir"])?;
        Some(base.join(path))
    }

    pub(super) fn cargo(&self) -> PathBuf {
        self.environment.locate(
            self.environment
                .value("CARGO")
                .unwrap_or(Path::new("cargo")),
        )
    }

    pub(super) fn rustc(&self) -> PathBuf {
        match self.path("RUSTC", &["build", "rustc"]) {
            Some((path, base)) if path.components().count() > 1 => base.join(path),
            Some((name, _)) => self.environment.locate(name),
            None => self.environment.locate(Path::new("rustc")),
        }
    }

    fn path<'a>(&'a self, variable: &str, key: &'a [&str]) -> Option<(&'a Path, &'a Path)> {
        match self
            .environment
            .value(variable)
            .or_else(|| self.variable(key).map(Path::new))
        {
            Some(path) => Some((path, &self.environment.directory)),
            None => self
                .values(key)
                .find_map(|(value, base)| Some((Path::new(value.as_str()?), base))),
        }
    }
}

pub(super) fn read_toml(path: &Path) -> Option<Table> {
    fs::read_to_string(path).ok()?.parse().ok()
}

pub(super) fn lookup<'table>(table: &'table Table, key: &[&str]) -> Option<&'table Value> {
    let (first, rest) = key.split_first()?;
    rest.iter()
        .try_fold(table.get(*first)?, |value, name| value.get(name))
}

/// The strings of an array.
pub(super) fn strings(array: Option<&Value>) -> impl Iterator<Item = &str> {
    array
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}
