//! Replaces a file in one step, so that a reader or a crash finds the old text or the new.

use std::{
    io::{ErrorKind, Read, Write},
    path::{Component, Path, PathBuf},
};

use cap_std::fs::Permissions;
use cap_tempfile::TempFile;

use super::{FileError, Workspace};

impl Workspace {
    /// Creates or replaces a file, with its folders. A file keeps its permissions, its symbolic
    /// links, and the encoding that its byte-order mark names.
    pub fn write(&self, path: &str, content: &str) -> Result<(), FileError> {
        if path.ends_with(std::path::is_separator) {
            return Err(FileError::NotAFile);
        }
        let (path, permissions) = self.destination(self.relative(path))?;
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(FileError::NotAFile);
        };
        let parent = Path::new(".").join(parent);
        if !self.folder.is_dir(&parent) {
            self.folder
                .create_dir_all(parent.components().collect::<PathBuf>())?;
        }
        let folder = self.folder.open_dir(parent)?;
        let mut file = TempFile::new(&folder)?;
        let mut start = Vec::new();
        if let Some(permissions) = permissions {
            folder.open(name)?.take(3).read_to_end(&mut start)?;
            file.as_file().set_permissions(permissions)?;
        }
        file.write_all(&encoded_like(&start, content))?;
        file.as_file().sync_all()?;
        file.replace(name)?;
        // The new name is durable only once its folder is.
        #[cfg(unix)]
        folder.open(".")?.sync_all()?;
        Ok(())
    }

    /// Where the text goes, and the permissions of what is there now.
    fn destination(&self, path: &Path) -> Result<(PathBuf, Option<Permissions>), FileError> {
        self.keep_out_of_journals(path)?;
        // Past a folder that is missing, there is no telling where `..` or a link would lead.
        let is_doubtful = || {
            path.components().any(|part| part == Component::ParentDir)
                || self.folder.symlink_metadata(path).is_ok()
        };
        match self.folder.metadata(path) {
            Ok(found) if !found.is_file() => Err(FileError::NotAFile),
            Ok(found) if found.permissions().readonly() => Err(FileError::ReadOnly),
            Ok(found) => Ok((self.folder.canonicalize(path)?, Some(found.permissions()))),
            Err(error) if error.kind() == ErrorKind::NotFound && !is_doubtful() => {
                Ok((path.to_owned(), None))
            }
            Err(error) => Err(error.into()),
        }
    }
}

/// The model never sees a byte-order mark, so it cannot put one back.
fn encoded_like(start: &[u8], text: &str) -> Vec<u8> {
    let marked = || format!("\u{feff}{}", text.trim_start_matches('\u{feff}'));
    match start {
        [0xef, 0xbb, 0xbf] => marked().into_bytes(),
        [0xff, 0xfe, ..] => marked().encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => marked().encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into(),
    }
}
