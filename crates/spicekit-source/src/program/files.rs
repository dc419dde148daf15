//! Reads source files, from overlays or from disk.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Program;
use crate::overlays::normalize;
use crate::summary::{FILE_SIZE_LIMIT, Fault, Summary};
use crate::syntax::Span;
use crate::{CrateId, FileId, Location, SourceProblem, SourceProblemKind};

pub(super) struct File {
    pub(super) path: PathBuf,
    pub(super) text: Arc<str>,
    pub(super) summary: Arc<Summary>,
}

impl Program {
    pub(super) fn file_exists(&self, path: &Path) -> bool {
        self.overlays.get(path).is_some() || path.is_file()
    }

    pub(super) fn summary(&self, file: FileId) -> &Summary {
        &self.files[file.0 as usize].summary
    }

    /// Reads a file once. One that cannot be read is empty, with a fault at its start.
    pub(super) fn open(&self, krate: CrateId, path: &Path) -> FileId {
        let normal = normalize(path);
        let known = self.file_ids.borrow().get(&normal).copied();
        let file = known.unwrap_or_else(|| {
            let file = FileId(self.files.len() as u32);
            self.files
                .push(Box::new(self.read_file(krate, path, normal.clone())));
            self.file_ids.borrow_mut().insert(normal, file);
            file
        });
        for fault in &self.summary(file).faults {
            self.report(
                krate,
                fault.kind,
                Location {
                    file,
                    span: fault.span,
                },
                fault.message.clone(),
                fault.help.clone(),
            );
        }
        file
    }

    fn read_file(&self, krate: CrateId, path: &Path, normal: PathBuf) -> File {
        let overlay = self.overlays.get(path).cloned();
        let saved = overlay.is_none();
        let text = match overlay {
            _ if self.cancellation.borrow().is_cancelled() => {
                return File {
                    path: normal,
                    text: Arc::default(),
                    summary: Arc::default(),
                };
            }
            Some(text) => Ok(text),
            None => self.summaries.texts.read(path),
        };
        match text {
            Ok(text) => {
                let summary = self.store.borrow_mut().summary(
                    &self.graph.get(krate).package,
                    &normal,
                    &text,
                    saved,
                );
                File {
                    path: normal,
                    text,
                    summary,
                }
            }
            Err(error) => {
                let summary = Summary {
                    faults: vec![unreadable(&self.shown(krate, &normal), &error)],
                    ..Summary::default()
                };
                File {
                    path: normal,
                    text: Arc::default(),
                    summary: Arc::new(summary),
                }
            }
        }
    }

    /// A path as messages give it: from the package's folder, with `/`.
    pub(super) fn shown(&self, krate: CrateId, path: &Path) -> String {
        let path = normalize(path);
        let relative = path
            .strip_prefix(&self.graph.get(krate).package.directory)
            .unwrap_or(&path);
        relative
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/")
    }

    pub(super) fn report(
        &self,
        krate: CrateId,
        kind: SourceProblemKind,
        location: Location,
        message: String,
        help: String,
    ) {
        let problem = SourceProblem {
            kind,
            message,
            help: Some(help),
            location,
        };
        self.problems.borrow_mut().push((krate, problem));
    }
}

fn unreadable(path: &str, error: &io::Error) -> Fault {
    use SourceProblemKind::{Limit, MissingModule, Unreadable};
    let (kind, message, help) = match error.kind() {
        io::ErrorKind::FileTooLarge => (
            Limit,
            format!("`{path}` is larger than {} MiB", FILE_SIZE_LIMIT >> 20),
            "split it into modules",
        ),
        io::ErrorKind::InvalidData => (
            Unreadable,
            format!("`{path}` is not valid UTF-8"),
            "save it as UTF-8",
        ),
        io::ErrorKind::NotFound => (
            MissingModule,
            format!("`{path}` does not exist"),
            "create it, or correct its path in Cargo.toml",
        ),
        _ => (
            Unreadable,
            format!("cannot read `{path}`: {error}"),
            "check the file's permissions",
        ),
    };
    Fault {
        kind,
        message,
        help: help.to_owned(),
        span: Span::default(),
    }
}
