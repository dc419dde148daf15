//! Reads files and lists folders.

use std::{ffi::OsString, io::Read, path::Path};

use cap_std::fs::FileType;
use encoding_rs::UTF_8;

use super::{FileError, Lines, OUTPUT_LIMIT, Workspace};

/// The start of a text file.
pub(super) struct Excerpt {
    pub(super) text: String,
    pub(super) is_cut: bool,
    has_bad_bytes: bool,
}

impl Workspace {
    /// A file's text. A note at its end says so if that is not the whole file, exactly.
    pub fn read(&self, path: &str) -> Result<String, FileError> {
        let excerpt = self.excerpt(self.relative(path), OUTPUT_LIMIT)?;
        let mut text = excerpt.text;
        if excerpt.has_bad_bytes {
            text += "\n[the file is not UTF-8, and \u{fffd} stands for its other bytes]";
        }
        if excerpt.is_cut {
            text += "\n[the file goes on; use search to find things in the rest]";
        }
        Ok(text)
    }

    /// A folder's entries by name, one a line. Folders end in `/`, and symbolic links in `@`.
    pub fn list(&self, path: &str) -> Result<String, FileError> {
        let mut lines = Lines::default();
        for (name, kind) in self.entries(self.relative(path))? {
            let mark = match kind {
                kind if kind.is_dir() => "/",
                kind if kind.is_symlink() => "@",
                _ => "",
            };
            lines.push(&format!("{}{mark}", name.display()));
        }
        Ok(lines.finish("the folder is empty"))
    }

    pub(super) fn entries(&self, path: &Path) -> Result<Vec<(OsString, FileType)>, FileError> {
        self.keep_out_of_journals(path)?;
        let mut entries = Vec::new();
        for entry in self.folder.read_dir(path)? {
            let entry = entry?;
            entries.push((entry.file_name(), entry.file_type()?));
        }
        entries.sort_by(|left, right| left.0.cmp(&right.0));
        Ok(entries)
    }

    pub(super) fn excerpt(&self, path: &Path, limit: usize) -> Result<Excerpt, FileError> {
        self.keep_out_of_journals(path)?;
        // Opening a pipe would wait for a writer.
        if !self.folder.metadata(path)?.is_file() {
            return Err(FileError::NotAFile);
        }
        let mut bytes = Vec::new();
        let file = self.folder.open(path)?;
        file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
        let is_cut = bytes.len() > limit;
        bytes.truncate(limit);
        // This follows a byte-order mark, and holds back a character that the limit splits.
        let mut text = String::with_capacity(3 * (bytes.len() + 1));
        let (_, _, has_bad_bytes) = UTF_8
            .new_decoder()
            .decode_to_string(&bytes, &mut text, !is_cut);
        if text.contains('\0') {
            return Err(FileError::Binary);
        }
        Ok(Excerpt {
            text,
            is_cut,
            has_bad_bytes,
        })
    }
}
