//! Places in source files, which outlive the program that they were read from.

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use spicekit_source::syntax::Span;

use crate::diagnostic::{Lines, Location};

/// A source file as analysis saw it.
pub struct SourceFile {
    /// Its absolute path.
    pub path: PathBuf,
    /// The Cargo package that it belongs to.
    pub package: String,
    /// Its path from the package's folder, with `/`.
    pub relative: String,
    /// Its text.
    pub text: Arc<str>,
    lines: OnceLock<Lines<Arc<str>>>,
}

impl SourceFile {
    pub(crate) fn new(path: &Path, package: &spicekit_source::Package, text: Arc<str>) -> Self {
        Self {
            path: path.to_owned(),
            package: package.name.clone(),
            relative: relative_path(&package.directory, path),
            text,
            lines: OnceLock::new(),
        }
    }

    /// A name for the file that is the same on every machine.
    pub fn portable_name(&self) -> String {
        format!("{}/{}", self.package, self.relative)
    }
}

/// A range of a source file.
#[derive(Clone)]
pub struct Site {
    /// The file.
    pub file: Arc<SourceFile>,
    /// The range, in bytes.
    pub span: Span,
}

impl Site {
    /// The range as lines and columns.
    pub fn locate(&self) -> Location {
        let lines = self
            .file
            .lines
            .get_or_init(|| Lines::new(Arc::clone(&self.file.text)));
        lines.locate(&self.file.path, self.bytes())
    }

    /// The text in the range.
    pub fn text(&self) -> &str {
        self.file.text.get(self.bytes()).unwrap_or_default()
    }

    /// Another range of the same file.
    pub fn with(&self, span: Span) -> Self {
        Self {
            file: Arc::clone(&self.file),
            span,
        }
    }

    pub(crate) fn start(&self) -> Self {
        self.with(Span {
            start: self.span.start,
            end: self.span.start,
        })
    }

    fn bytes(&self) -> std::ops::Range<usize> {
        self.span.start as usize..self.span.end as usize
    }
}

impl fmt::Debug for Site {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{}@{:?}",
            self.file.portable_name(),
            self.bytes()
        )
    }
}

/// The way from a folder to a path, with `/`.
pub fn relative_path(from: &Path, to: &Path) -> String {
    let shared = from
        .components()
        .zip(to.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = from.components().skip(shared).map(|_| "..".into());
    let down = to
        .components()
        .skip(shared)
        .map(|part| part.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}
