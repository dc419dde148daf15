//! Knows, without a process, that a tool needs no new build.
//!
//! After a build, a stamp records the environment, and the size and time of the executable and of
//! every file that could change it: the lock file, which pins registry and git packages; Cargo's
//! configuration; the manifests; and the sources of path packages, which Cargo lists beside the
//! executable. While all of those are the same, Cargo is not asked. There is no stamp if a path
//! package has a build script, which can read anything, or if a file changed during the build.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fmt, fs};

use cargo_metadata::Artifact;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use spicekit_compiler::ToolRequest;

/// What shells change from one command to the next.
const VOLATILE_VARIABLES: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];

/// A file's size and time, or that it is absent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Observation {
    pub(crate) path: PathBuf,
    state: Option<(u64, SystemTime)>,
}

impl Observation {
    pub(crate) fn of(path: PathBuf) -> Self {
        let metadata = fs::metadata(&path).ok();
        let state = metadata.and_then(|found| Some((found.len(), found.modified().ok()?)));
        Self { path, state }
    }

    fn holds(&self) -> bool {
        *self == Self::of(self.path.clone())
    }
}

#[derive(Serialize, Deserialize)]
struct Record {
    environment: String,
    executable: Observation,
    inputs: Vec<Observation>,
}

/// The file that records one application's build of one tool.
pub(crate) struct Stamp {
    path: PathBuf,
    /// A digest, since variables can hold secrets.
    environment: String,
}

impl Stamp {
    pub(crate) fn of(request: &ToolRequest<'_>) -> Self {
        let question = digest(&(&request.application.id, request.features, &request.tool.id));
        let mut variables: BTreeMap<_, _> = env::vars_os().collect();
        variables.retain(|name, _| !VOLATILE_VARIABLES.iter().any(|volatile| name == volatile));
        Self {
            path: folder(request).join(format!("{}-{question}.json", request.tool.name)),
            environment: digest(&variables),
        }
    }

    /// The executable, if it is up to date.
    pub(crate) fn executable(&self) -> Option<Observation> {
        let record: Record = serde_json::from_slice(&fs::read(&self.path).ok()?).ok()?;
        let holds = record.environment == self.environment
            && record.executable.holds()
            && record.inputs.iter().all(Observation::holds);
        holds.then_some(record.executable)
    }

    /// Records a build that began at `start`, if its inputs are known. If the stamp is not
    /// written, or only in part, Cargo is asked again next time.
    pub(crate) fn record(
        self,
        request: &ToolRequest<'_>,
        executable: &Observation,
        artifacts: &[Artifact],
        start: SystemTime,
    ) -> Option<()> {
        let paths = inputs(request, &executable.path, artifacts)?;
        let inputs: Vec<_> = paths.into_iter().map(Observation::of).collect();
        if inputs
            .iter()
            .filter_map(|input| input.state)
            .any(|(_, time)| time >= start)
        {
            return None;
        }
        let record = Record {
            environment: self.environment,
            executable: executable.clone(),
            inputs,
        };
        fs::create_dir_all(folder(request)).ok()?;
        fs::write(self.path, serde_json::to_vec(&record).ok()?).ok()
    }
}

fn inputs(
    request: &ToolRequest<'_>,
    executable: &Path,
    artifacts: &[Artifact],
) -> Option<BTreeSet<PathBuf>> {
    let mut paths = sources(&fs::read_to_string(executable.with_extension("d")).ok()?)?;
    let directory = &request.application.directory;
    paths.extend(cargo_configuration(directory));
    paths.extend(["Cargo.lock", "Cargo.toml"].map(|name| request.workspace_root.join(name)));
    for folder in directory.ancestors() {
        paths.extend(
            ["Cargo.toml", "rust-toolchain", "rust-toolchain.toml"].map(|name| folder.join(name)),
        );
    }
    // A package between the application and the tool chooses the tool's features.
    paths.extend(
        request
            .path_packages
            .iter()
            .map(|folder| folder.join("Cargo.toml")),
    );
    for artifact in artifacts
        .iter()
        .filter(|artifact| artifact.package_id.repr.starts_with("path+"))
    {
        if artifact.target.is_custom_build() {
            return None;
        }
        let package = artifact.manifest_path.as_std_path().parent()?;
        paths.insert(package.join("build.rs"));
        // A manifest can inherit from that of a workspace above it.
        paths.extend(package.ancestors().map(|folder| folder.join("Cargo.toml")));
    }
    Some(paths)
}

/// Reads Cargo's `executable: source source`, where `\ ` is a space within a path.
fn sources(rule: &str) -> Option<BTreeSet<PathBuf>> {
    let rule = rule.replace("\\ ", "\0");
    let words = rule.trim_end_matches(['\r', '\n']).split(' ').skip(1);
    let paths = words.map(|word| PathBuf::from(word.replace('\0', " ")));
    paths
        .map(|path| (path.is_absolute() && path.is_file()).then_some(path))
        .collect()
}

/// The files, present or not, that configure a Cargo that runs in this folder.
pub(crate) fn cargo_configuration(directory: &Path) -> Vec<PathBuf> {
    let home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")));
    let folders = directory
        .ancestors()
        .map(|folder| folder.join(".cargo"))
        .chain(home);
    folders
        .flat_map(|folder| ["config", "config.toml"].map(|name| folder.join(name)))
        .collect()
}

/// Where the host keeps its files.
pub(crate) fn folder(request: &ToolRequest<'_>) -> PathBuf {
    request.target_directory.join("spice").join("tools")
}

pub(crate) fn digest(value: &impl fmt::Debug) -> String {
    hex::encode(&Sha256::digest(format!("{value:?}"))[..16])
}
