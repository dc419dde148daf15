//! Access to a generated folder, through a handle that cannot leave its package.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Context;
use cap_std::fs::{Dir, FileType};

/// A package's generated folder, which need not exist yet.
#[derive(Debug)]
pub struct Folder {
    pub(super) package: Dir,
    pub(super) package_directory: PathBuf,
    pub(super) directory: String,
}

/// What a name in a folder stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    File,
    Folder,
    Link,
    Other,
}

impl From<FileType> for Kind {
    fn from(kind: FileType) -> Self {
        if kind.is_symlink() {
            Self::Link
        } else if kind.is_dir() {
            Self::Folder
        } else if kind.is_file() {
            Self::File
        } else {
            Self::Other
        }
    }
}

impl Folder {
    /// Opens a package. `directory` is the generated folder, relative to it, with `/`.
    pub fn open(package_directory: &Path, directory: &str) -> anyhow::Result<Self> {
        let package = Dir::open_ambient_dir(package_directory, cap_std::ambient_authority())
            .with_context(|| format!("could not open `{}`", package_directory.display()))?;
        Ok(Self {
            package,
            package_directory: package_directory.to_owned(),
            directory: directory.to_owned(),
        })
    }

    /// The full path of something in the folder; of the folder itself for an empty `path`.
    pub fn absolute(&self, path: &str) -> PathBuf {
        self.package_directory.join(self.in_package(path))
    }

    pub(super) fn in_package(&self, path: &str) -> String {
        match path {
            "" => self.directory.clone(),
            _ => format!("{}/{path}", self.directory),
        }
    }

    /// What is at a path of the package, without following a link there.
    pub(super) fn kind_in_package(&self, path: &str) -> anyhow::Result<Option<Kind>> {
        let metadata = unless_missing(self.package.symlink_metadata(path)).with_context(|| {
            let path = self.package_directory.join(path);
            format!("could not read `{}`", path.display())
        })?;
        Ok(metadata.map(|metadata| metadata.file_type().into()))
    }

    /// The bytes of a file, or `None` if there is none.
    pub(super) fn read(&self, path: &str) -> anyhow::Result<Option<Vec<u8>>> {
        unless_missing(self.package.read(self.in_package(path)))
            .with_context(|| format!("could not read `{}`", self.absolute(path).display()))
    }

    /// Everything in the folder, at any depth, by its name as the file system spells it.
    pub(super) fn list(&self) -> anyhow::Result<BTreeMap<String, Kind>> {
        let mut found = BTreeMap::new();
        let mut unlisted = vec![String::new()];
        while let Some(parent) = unlisted.pop() {
            let children = self.children(&parent).with_context(|| {
                format!("could not list `{}`", self.absolute(&parent).display())
            })?;
            for (name, kind) in children {
                let path = format!("{parent}{name}");
                if kind == Kind::Folder {
                    unlisted.push(format!("{path}/"));
                }
                found.insert(path, kind);
            }
        }
        Ok(found)
    }

    fn children(&self, parent: &str) -> io::Result<Vec<(String, Kind)>> {
        let entries = unless_missing(self.package.read_dir(self.in_package(parent)))?;
        let mut children = Vec::new();
        for entry in entries.into_iter().flatten() {
            let entry = entry?;
            children.push(match entry.file_name().into_string() {
                // Some file systems leave the kind out of a listing, so it is asked for.
                Ok(name) => (name, entry.metadata()?.file_type().into()),
                Err(name) => (name.to_string_lossy().into_owned(), Kind::Other),
            });
        }
        Ok(children)
    }
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// A file's text as `spice` would have written it: with LF line ends and no byte-order mark.
pub(crate) fn normalized(bytes: &[u8]) -> String {
    let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
    let text = text.trim_start_matches('\u{feff}');
    match text.contains('\r') {
        true => text.replace("\r\n", "\n"),
        false => text.to_owned(),
    }
}
