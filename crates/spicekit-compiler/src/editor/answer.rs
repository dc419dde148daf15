//! What an editor asks, and what it is told. Positions are UTF-8 byte offsets into a file's exact text.

use std::{ops::Range, path::PathBuf, sync::Arc};

/// A question about one position.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Query {
    /// A Rust file or an `application*.toml`, as an absolute path.
    pub path: PathBuf,
    /// The cursor.
    pub offset: usize,
    /// What is asked.
    pub kind: QueryKind,
}

/// What can be asked about a position.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum QueryKind {
    /// What can be written here.
    Completion,
    /// What this is.
    Hover,
    /// Which arguments the enclosing annotation or form takes.
    Signature,
    /// An annotation's descriptor, an injection point's provider or a key's setting.
    Definition,
    /// An annotation's handler or an injection point's provider.
    Implementation,
    /// A provider's consumers.
    References,
}

/// The answer to a [`Query`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    /// Spicekit has nothing to add to what a Rust language server says.
    Nothing,
    /// What can be written, best first. The editor filters by what is typed.
    Completions(Vec<Completion>),
    /// A description.
    Hover {
        /// The text that is described.
        range: Range<usize>,
        /// The description.
        markdown: String,
    },
    /// The arguments of an annotation or form.
    Signature {
        /// All of it, on one line.
        label: String,
        /// Where in `label` each argument stands.
        parameters: Vec<Range<usize>>,
        /// The argument at the cursor.
        active: Option<usize>,
        /// Markdown.
        documentation: String,
    },
    /// Where to go.
    Places(Vec<Place>),
}

/// One thing that can be written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Completion {
    /// What the list shows, and what is matched against the text typed in `range`.
    pub label: String,
    /// What it is.
    pub kind: CompletionKind,
    /// One line beside the label. It may be empty.
    pub detail: String,
    /// Markdown. It may be empty.
    pub documentation: String,
    /// The text to replace. It is on one line and holds the cursor.
    pub range: Range<usize>,
    /// Plain text to put there.
    pub text: String,
    /// Edits elsewhere in the same file, such as an import.
    pub additional_edits: Vec<TextEdit>,
}

/// What a [`Completion`] writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CompletionKind {
    /// An annotation.
    Annotation,
    /// The name of an argument.
    Argument,
    /// An allowed value, or a qualifier.
    Value,
    /// A trait.
    Trait,
    /// A module's API.
    Module,
    /// A package's form.
    Form,
    /// A configuration key.
    Key,
}

/// A replacement in the file that was asked about.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TextEdit {
    /// The text to replace.
    pub range: Range<usize>,
    /// What to put there.
    pub text: String,
}

/// A stretch of a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    /// The file.
    pub path: PathBuf,
    /// The stretch.
    pub range: Range<usize>,
    /// The file's whole text, which `range` refers to.
    pub text: Arc<str>,
}

impl Completion {
    /// One that writes its label.
    pub(super) fn new(kind: CompletionKind, label: impl Into<String>, range: Range<usize>) -> Self {
        let label = label.into();
        Self {
            text: label.clone(),
            label,
            kind,
            detail: String::new(),
            documentation: String::new(),
            range,
            additional_edits: Vec::new(),
        }
    }

    pub(super) fn described(self, detail: impl Into<String>, documentation: &str) -> Self {
        Self {
            detail: detail.into(),
            documentation: documentation.to_owned(),
            ..self
        }
    }
}
