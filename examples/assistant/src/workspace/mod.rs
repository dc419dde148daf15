//! The folder that the assistant works in.
//!
//! Every file is reached through one open handle of the folder, with cap-std. That resolves each
//! path beneath the handle, so neither `..` nor a symbolic link leads out, even one that appears
//! while a call is under way. All of it blocks, so tools call it on a thread for such work.
//!
//! The journals may lie inside, as when the folder is the user's home. They hold other runs, and
//! the record of what was approved, so no path that leads into them is opened.

mod reading;
mod searching;
mod writing;

use std::{
    io,
    path::{Path, PathBuf},
};

use anyhow::Context;
use cap_std::{ambient_authority, fs::Dir};
use spicekit::service;

use crate::{journal::JournalFolder, settings::AssistantSettings};

/// The most that a tool shows the model of one file, listing or search, in bytes.
pub const OUTPUT_LIMIT: usize = 32 * 1024;

/// Why something could not be done with a file. The model reads it, and may try another way.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The path leads out, or through an absolute link.
    #[error("the path leads outside the workspace")]
    Outside,
    /// The path leads to the journals.
    #[error("the assistant's journals are private")]
    Journal,
    /// It is a folder, a device or a pipe.
    #[error("it is not a regular file")]
    NotAFile,
    /// It holds a zero byte.
    #[error("it is a binary file")]
    Binary,
    /// Nobody has the permission to write it.
    #[error("it is read-only")]
    ReadOnly,
    /// A search's pattern does not compile.
    #[error("the pattern is not a regular expression: {0}")]
    Pattern(#[from] regex::Error),
    /// The system refused.
    #[error(transparent)]
    System(io::Error),
}

impl From<io::Error> for FileError {
    fn from(error: io::Error) -> Self {
        // cap-std makes up this error itself, so unlike the system's it has no number.
        match (error.kind(), error.raw_os_error()) {
            (io::ErrorKind::PermissionDenied, None) => Self::Outside,
            _ => Self::System(error),
        }
    }
}

/// The open folder.
#[derive(Debug)]
pub struct Workspace {
    folder: Dir,
    root: PathBuf,
    /// The journals' folder, if it is within reach.
    journals: Option<PathBuf>,
}

#[service]
impl Workspace {
    /// Opens `assistant.workspace`.
    pub fn new(settings: &AssistantSettings, journals: &JournalFolder) -> anyhow::Result<Self> {
        let path = &settings.workspace;
        let open = || {
            let root = path.canonicalize()?;
            let folder = Dir::open_ambient_dir(&root, ambient_authority())?;
            let journals = Some(journals.path().to_owned())
                .filter(|journals| journals.starts_with(&root) || root.starts_with(journals));
            io::Result::Ok(Self {
                folder,
                root,
                journals,
            })
        };
        open().with_context(|| format!("cannot open `assistant.workspace`, {}", path.display()))
    }

    /// The folder's absolute path.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Goes by where the part of the path that exists really is, however it is spelled or linked.
    fn keep_out_of_journals(&self, path: &Path) -> Result<(), FileError> {
        let Some(journals) = &self.journals else {
            return Ok(());
        };
        // The handle resolves even a path that is too long for the system to take whole.
        let existing = path
            .ancestors()
            .find_map(|part| self.folder.canonicalize(part).ok());
        let existing = self.root.join(existing.unwrap_or_default());
        // Only the system knows the true spelling, where case is ignored.
        let real = existing
            .ancestors()
            .find_map(|part| part.canonicalize().ok());
        match real.is_some_and(|real| real.starts_with(journals)) {
            true => Err(FileError::Journal),
            false => Ok(()),
        }
    }

    /// Models repeat the absolute paths that commands print, so those inside the folder work too.
    fn relative<'a>(&self, path: &'a str) -> &'a Path {
        let path = Path::new(path);
        match path.strip_prefix(&self.root).unwrap_or(path) {
            path if path.as_os_str().is_empty() => Path::new("."),
            path => path,
        }
    }
}

/// Lines of output, up to [`OUTPUT_LIMIT`].
#[derive(Default)]
struct Lines {
    text: String,
    is_full: bool,
}

impl Lines {
    fn push(&mut self, line: &str) {
        self.is_full |= self.text.len() + line.len() >= OUTPUT_LIMIT;
        if !self.is_full {
            self.text.push_str(line);
            self.text.push('\n');
        }
    }

    fn finish(self, if_empty: &str) -> String {
        match self.text {
            text if self.is_full => text + "[there is more, which is not shown]\n",
            text if text.is_empty() => format!("[{if_empty}]\n"),
            text => text,
        }
    }
}
