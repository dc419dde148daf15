//! Reads source files, from overlays or from disk.

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Program;
use crate::overlays::normalize;
use crate::summary::{FILE_SIZE_LIMIT, Fault, Summary, SummaryStore};
use crate::syntax::Span;
use crate::texts::Texts;
use crate::{
    Cancellation, CrateId, FileId, Location, Overlays, Package, SourceProblem, SourceProblemKind,
};

pub(super) struct File {
    pub(super) path: PathBuf,
    /// The path with any `..`, which the system may follow through a link.
    pub(super) opened_as: PathBuf,
    pub(super) text: Arc<str>,
    pub(super) summary: Arc<Summary>,
    /// The crates that have opened it.
    pub(super) crates: RefCell<Vec<CrateId>>,
}

impl File {
    fn empty(path: &Path, summary: Summary) -> Self {
        Self {
            path: normalize(path),
            opened_as: path.to_owned(),
            text: Arc::default(),
            summary: Arc::new(summary),
            crates: RefCell::default(),
        }
    }
}

/// The part of a program that reads the files of one package, which threads can share.
pub(super) struct Reader<'a> {
    package: &'a Package,
    overlays: &'a Overlays,
    texts: &'a Texts,
    store: &'a SummaryStore<Summary>,
    cancellation: &'a Cancellation,
}

impl Reader<'_> {
    /// After cancellation, every file is empty.
    pub(super) fn read(&self, path: &Path) -> io::Result<File> {
        if self.cancellation.is_cancelled() {
            return Ok(File::empty(path, Summary::default()));
        }
        Ok(self.file(path, self.text(path)?))
    }

    pub(super) fn text(&self, path: &Path) -> io::Result<Arc<str>> {
        match self.overlays.get(path) {
            Some(text) => Ok(Arc::clone(text)),
            None => self.texts.read(path),
        }
    }

    pub(super) fn file(&self, opened_as: &Path, text: Arc<str>) -> File {
        let path = normalize(opened_as);
        let saved = self.overlays.get(&path).is_none();
        File {
            summary: self.store.summary(self.package, &path, &text, saved),
            path,
            opened_as: opened_as.to_owned(),
            text,
            crates: RefCell::default(),
        }
    }
}

impl Program {
    pub(super) fn file_exists(&self, path: &Path) -> bool {
        let exists = self.overlays.has_file(path);
        self.probes.borrow_mut().push((path.to_owned(), exists));
        exists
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
            let read_ahead = self.unopened.borrow_mut().remove(&normal);
            let read = read_ahead.unwrap_or_else(|| self.read_file(krate, path));
            self.files.push(Box::new(read));
            self.file_ids.borrow_mut().insert(normal, file);
            file
        });
        self.files[file.0 as usize].crates.borrow_mut().push(krate);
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

    fn read_file(&self, krate: CrateId, path: &Path) -> File {
        let read = self
            .reader(krate, &self.overlays, &self.cancellation.borrow())
            .read(path);
        read.unwrap_or_else(|error| {
            let summary = Summary {
                faults: vec![unreadable(&self.shown(krate, path), &error)],
                ..Summary::default()
            };
            File::empty(path, summary)
        })
    }

    pub(super) fn reader<'a>(
        &'a self,
        krate: CrateId,
        overlays: &'a Overlays,
        cancellation: &'a Cancellation,
    ) -> Reader<'a> {
        Reader {
            package: &self.graph.get(krate).package,
            overlays,
            texts: &self.summaries.texts,
            store: &self.store,
            cancellation,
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
