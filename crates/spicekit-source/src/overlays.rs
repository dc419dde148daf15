//! Unsaved text that stands in for files.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::summary::FILE_SIZE_LIMIT;
use crate::texts::Texts;

const COUNT_LIMIT: usize = 4096;
const TOTAL_SIZE_LIMIT: usize = 256 << 20;

/// Text to read in place of files, which need not exist on disk.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Overlays {
    texts: BTreeMap<PathBuf, Arc<str>>,
    total_size: usize,
}

/// Why an overlay was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OverlayError {
    /// The path is relative.
    #[error("the path of an overlay must be absolute, and `{}` is not", .0.display())]
    Relative(PathBuf),
    /// The text is over 8 MiB.
    #[error("`{}` is larger than the limit of {} MiB", .0.display(), FILE_SIZE_LIMIT >> 20)]
    TooLarge(PathBuf),
    /// There would be more than 4,096 overlays, or more than 256 MiB of them.
    #[error("unsaved files exceed the limit of {COUNT_LIMIT} files or {} MiB; save or close some", TOTAL_SIZE_LIMIT >> 20)]
    TooMany,
}

impl Overlays {
    /// Sets the text of the file at an absolute path. On an error nothing changes.
    pub fn insert(&mut self, path: PathBuf, text: String) -> Result<(), OverlayError> {
        if !path.has_root() {
            return Err(OverlayError::Relative(path));
        }
        if text.len() > FILE_SIZE_LIMIT {
            return Err(OverlayError::TooLarge(path));
        }
        let path = normalize(&path);
        let replaced = self.texts.get(&path).map(|old| old.len());
        let total_size = self.total_size - replaced.unwrap_or(0) + text.len();
        if total_size > TOTAL_SIZE_LIMIT || (replaced.is_none() && self.texts.len() == COUNT_LIMIT)
        {
            return Err(OverlayError::TooMany);
        }
        self.total_size = total_size;
        self.texts.insert(path, text.into());
        Ok(())
    }

    /// Lets the file be read from disk again.
    pub fn remove(&mut self, path: &Path) {
        self.total_size -= self
            .texts
            .remove(&normalize(path))
            .map_or(0, |old| old.len());
    }

    /// The text that stands in for the file, or else the file's own.
    pub fn read(&self, path: &Path) -> std::io::Result<Arc<str>> {
        match self.get(path) {
            Some(text) => Ok(text.clone()),
            None => Texts::default().read(path),
        }
    }

    /// Whether there is an overlay at the path, or else a regular file.
    pub(crate) fn has_file(&self, path: &Path) -> bool {
        self.get(path).is_some() || path.is_file()
    }

    /// The text that stands in for the file.
    pub fn get(&self, path: &Path) -> Option<&Arc<str>> {
        if self.texts.is_empty() {
            None
        } else {
            self.texts.get(&normalize(path))
        }
    }
}

/// Removes `.` and `..` without asking the file system.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => {
                normal.pop();
            }
            other => normal.push(other),
        }
    }
    normal
}
