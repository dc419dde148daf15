//! The folder and the variables that Cargo runs with.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::{env, io};

use super::CargoError;

/// Variables that can change an answer. Other `CARGO_` ones differ from run to run.
const RELEVANT_PREFIXES: &[&str] = &[
    "CARGO_BUILD_",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_HOME",
    "CARGO_PATCH_",
    "CARGO_PROFILE_",
    "CARGO_REGISTR",
    "CARGO_RESOLVER_",
    "CARGO_SOURCE_",
    "CARGO_TARGET_",
    "CARGO_UNSTABLE_",
    "RUSTC",
    "RUSTFLAGS",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
];

/// A snapshot, so that the cache key and the commands are sure to see the same thing.
#[derive(Debug, Clone)]
pub(super) struct Environment {
    pub(super) directory: PathBuf,
    pub(super) variables: BTreeMap<OsString, OsString>,
}

impl Environment {
    /// This process's variables, and `directory` as a child process would see it.
    pub(super) fn capture(directory: &Path) -> Result<Self, CargoError> {
        let given = Path::new(".").join(directory);
        let directory = working_directory(&given).map_err(|error| CargoError::Failed {
            message: format!("could not open the folder `{}`: {error}", given.display()),
        })?;
        // Windows ignores the case of names, and spells one of them `Path`.
        let fold = |name: OsString| {
            if cfg!(windows) {
                name.to_ascii_uppercase()
            } else {
                name
            }
        };
        let variables = env::vars_os()
            .map(|(name, value)| (fold(name), value))
            .collect();
        Ok(Self {
            directory,
            variables,
        })
    }

    pub(super) fn text(&self, name: &str) -> Option<&str> {
        self.variables.get(OsStr::new(name))?.to_str()
    }

    /// A variable that is set and not empty.
    pub(super) fn value(&self, name: &str) -> Option<&Path> {
        self.variables
            .get(OsStr::new(name))
            .filter(|value| !value.is_empty())
            .map(Path::new)
    }

    pub(super) fn relevant_variables(&self) -> Vec<(&OsString, &OsString)> {
        let is_relevant = |name: &str| {
            RELEVANT_PREFIXES
                .iter()
                .any(|prefix| name.starts_with(prefix))
                && !name.ends_with("_TOKEN")
        };
        self.variables
            .iter()
            .filter(|(name, _)| name.to_str().is_some_and(is_relevant))
            .collect()
    }

    /// A tool's home folder: `variable`, or else `folder` in the user's home.
    pub(super) fn home(&self, variable: &str, folder: &str) -> Option<PathBuf> {
        match self.value(variable) {
            Some(path) => Some(self.directory.join(path)),
            None => Some(env::home_dir()?.join(folder)),
        }
    }

    /// The file that running `program` would start, or `program` itself if there is none.
    pub(super) fn locate(&self, program: &Path) -> PathBuf {
        if program.components().count() > 1 {
            return self.directory.join(program);
        }
        let mut file_name = program.to_owned();
        if file_name.extension().is_none() {
            file_name.set_extension(env::consts::EXE_EXTENSION);
        }
        env::split_paths(self.value("PATH").unwrap_or(Path::new("")))
            .map(|folder| self.directory.join(folder).join(&file_name))
            .find(|candidate| candidate.is_file())
            .unwrap_or_else(|| program.to_owned())
    }

    pub(super) fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.directory)
            .env_clear()
            .envs(&self.variables);
        // Otherwise rustup downloads the toolchain that a `rust-toolchain.toml` names.
        command.env("RUSTUP_AUTO_INSTALL", "0");
        command
    }
}

#[cfg(not(windows))]
fn working_directory(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

/// A canonical path would start with `\\?\`, which Cargo's own paths do not.
#[cfg(windows)]
fn working_directory(path: &Path) -> io::Result<PathBuf> {
    path.metadata()?;
    std::path::absolute(path)
}

/// Removes `.` and `..` from an absolute path without following links, as Cargo does.
pub(super) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(component);
        }
    }
    normal
}
