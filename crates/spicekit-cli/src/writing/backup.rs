//! Copies of what `--force` replaces.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::inspection::Inspection;

/// Copies the files that may hold handwritten text into a new, numbered folder under `backups`.
///
/// Returns that folder, or `None` if there are no such files. No earlier backup is overwritten.
pub fn back_up(inspection: &Inspection, backups: &Path) -> anyhow::Result<Option<PathBuf>> {
    let changes = inspection.changes.iter();
    let files: Vec<(&String, &Vec<u8>)> = changes
        .filter(|(_, change)| change.needs_backup)
        .filter_map(|(path, change)| Some((path, change.current.as_ref()?)))
        .collect();
    if files.is_empty() {
        return Ok(None);
    }
    copy(&files, backups)
        .map(Some)
        .with_context(|| format!("could not make a backup in `{}`", backups.display()))
}

fn copy(files: &[(&String, &Vec<u8>)], backups: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(backups)?;
    let mut number = 1_u64;
    let directory = loop {
        let directory = backups.join(number.to_string());
        match fs::create_dir(&directory) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            outcome => break outcome.map(|()| directory)?,
        }
    };
    for (path, content) in files {
        let path = directory.join(path);
        fs::create_dir_all(path.parent().unwrap_or(&directory))?;
        let mut file = File::create_new(path)?;
        file.write_all(content)?;
        file.sync_all()?;
    }
    Ok(directory)
}
