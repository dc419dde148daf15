//! The file operations that carry out an inspection's changes.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anyhow::{Context, ensure};
use cap_std::fs::OpenOptions;
use spicekit_compiler::manifest;

use super::folder::{Folder, normalized};
use super::inspection::{Change, Inspection};
use super::portable_name::ancestors;
use super::record::INTENT_FILE_NAME;

/// What ends the name of a file that is still being written.
pub(super) const TEMPORARY_SUFFIX: &str = ".spice-tmp";

/// One operation. Paths are relative to the generated folder, which is the empty path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    /// Makes a folder, unless it exists.
    CreateFolder(String),
    /// Writes and syncs a new temporary file.
    Write {
        /// The temporary file.
        path: String,
        /// Its text.
        content: String,
    },
    /// Fails if a file was saved since it was inspected: an editor does not take the lock.
    Confirm {
        /// The file.
        path: String,
        /// What it held, if it existed.
        content: Option<Vec<u8>>,
    },
    /// Puts a temporary file in its place.
    Rename {
        /// The temporary file.
        from: String,
        /// Its place.
        to: String,
    },
    /// Removes a file.
    Remove(String),
    /// Removes an empty folder.
    RemoveFolder(String),
    /// Makes the changes to a folder's entries durable.
    SyncFolder(String),
}

/// Lists the operations, in the order that makes it safe to stop after any of them.
///
/// There are none if the folder is up to date, or if anything was refused.
pub fn steps(inspection: &Inspection) -> Vec<Step> {
    if !inspection.refusals.is_empty() {
        return Vec::new();
    }
    let leftovers = inspection.leftovers.iter().cloned();
    let mut steps: Vec<Step> = leftovers.map(Step::Remove).collect();
    let changes = inspection.changes.iter();
    let files: Vec<(&String, &Change)> = changes
        .filter(|(path, _)| *path != manifest::FILE_NAME)
        .collect();
    let sync_root = Step::SyncFolder(String::new());

    if !inspection.changes.is_empty() {
        steps.push(Step::CreateFolder(String::new()));
    }
    if !files.is_empty() {
        let mut intent = inspection.record.clone();
        for (path, change) in &files {
            let current = change.current.as_deref().map(normalized);
            for text in current.iter().chain(&change.planned) {
                intent.add_text(path, text);
            }
        }
        let intent = serde_json::json!(intent).to_string();
        steps.extend(write_and_rename(INTENT_FILE_NAME, &intent));
        steps.push(sync_root.clone());
    }

    for (path, change) in files.iter().filter(|(_, change)| change.planned.is_none()) {
        steps.extend([confirm(path, change), Step::Remove((*path).clone())]);
    }
    let emptied = &inspection.emptied_folders;
    steps.extend(emptied.iter().cloned().map(Step::RemoveFolder));
    let mut created = BTreeSet::new();
    for (path, change) in files.iter().filter(|(_, change)| change.planned.is_some()) {
        let folders = ancestors(path).filter(|folder| created.insert(*folder));
        steps.extend(folders.map(|folder| Step::CreateFolder(folder.to_owned())));
        steps.extend(replace(path, change));
    }
    let touched: BTreeSet<&str> = files
        .iter()
        .flat_map(|(path, _)| ancestors(path).chain([""]))
        .filter(|folder| !emptied.iter().any(|gone| gone == folder))
        .collect();
    steps.extend(
        touched
            .into_iter()
            .map(|folder| Step::SyncFolder(folder.to_owned())),
    );

    if let Some(change) = inspection.changes.get(manifest::FILE_NAME) {
        steps.extend(replace(manifest::FILE_NAME, change));
        steps.push(sync_root);
    }
    if inspection.has_intent || !files.is_empty() {
        steps.push(Step::Remove(INTENT_FILE_NAME.to_owned()));
    }
    steps
}

fn confirm(path: &str, change: &Change) -> Step {
    Step::Confirm {
        path: path.to_owned(),
        content: change.current.clone(),
    }
}

fn replace(path: &str, change: &Change) -> [Step; 3] {
    let [write, rename] = write_and_rename(path, change.planned.as_deref().unwrap_or_default());
    [write, confirm(path, change), rename]
}

fn write_and_rename(path: &str, content: &str) -> [Step; 2] {
    let temporary = format!("{path}{TEMPORARY_SUFFIX}");
    [
        Step::Write {
            path: temporary.clone(),
            content: content.to_owned(),
        },
        Step::Rename {
            from: temporary,
            to: path.to_owned(),
        },
    ]
}

impl Step {
    /// Does it.
    pub fn perform(&self, folder: &Folder) -> anyhow::Result<()> {
        let package = &folder.package;
        let at = |path| folder.in_package(path);
        let (verb, path, outcome) = match self {
            Self::Confirm { path, content } => {
                ensure!(
                    folder.read(path)? == *content,
                    "`{}` changed while `spice` was writing; run it again",
                    folder.absolute(path).display()
                );
                return Ok(());
            }
            Self::CreateFolder(path) => ("create", path, package.create_dir_all(at(path))),
            Self::Write { path, content } => ("write", path, write_new(folder, path, content)),
            Self::Rename { from, to } => ("replace", to, package.rename(at(from), package, at(to))),
            Self::Remove(path) => ("remove", path, package.remove_file(at(path))),
            Self::RemoveFolder(path) => ("remove", path, package.remove_dir(at(path))),
            Self::SyncFolder(path) => ("sync", path, sync_folder(folder, path)),
        };
        outcome.with_context(|| format!("could not {verb} `{}`", folder.absolute(path).display()))
    }
}

fn write_new(folder: &Folder, path: &str, content: &str) -> io::Result<()> {
    let mut options = OpenOptions::new();
    options.write(true).create_new(true);
    let mut file = folder
        .package
        .open_with(folder.in_package(path), &options)?;
    file.write_all(content.as_bytes())?;
    file.sync_all()
}

#[cfg(unix)]
fn sync_folder(folder: &Folder, path: &str) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, Unsupported};
    match folder.package.open(folder.in_package(path))?.sync_all() {
        // Network and virtual-machine file systems often cannot sync a folder.
        Err(error) if matches!(error.kind(), InvalidInput | Unsupported) => Ok(()),
        outcome => outcome,
    }
}

/// Only Unix has an operation for this.
#[cfg(not(unix))]
fn sync_folder(_folder: &Folder, _path: &str) -> io::Result<()> {
    Ok(())
}
