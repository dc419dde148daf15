//! One analysis's diagnostics and fixes, in the protocol's terms.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gen_lsp_types as lsp;
use spicekit_compiler::diagnostic::{Diagnostic, Fix, Location, Severity};
use spicekit_compiler::{Analysis, CargoError};

use crate::disk::MANIFEST;
use crate::documents::Documents;
use crate::text::Text;

/// rust-analyzer shows these.
const SYNTAX: &str = "spice.source.syntax";

pub(crate) type ByFile = BTreeMap<PathBuf, Vec<lsp::Diagnostic>>;

/// What the worker keeps of its last analysis, for quick fixes.
#[derive(Default)]
pub(crate) struct Findings {
    diagnostics: Vec<Diagnostic>,
    by_member: BTreeMap<PathBuf, Vec<Diagnostic>>,
    texts: BTreeMap<PathBuf, Arc<str>>,
}

/// What the main loop is told of an analysis.
pub(crate) struct Report {
    /// By the folder of the member whose analysis made them.
    pub(crate) diagnostics: BTreeMap<PathBuf, ByFile>,
    /// The files that the analysis is known to rest on.
    pub(crate) read: BTreeSet<PathBuf>,
    /// The members that were not checked, because a file that they read does not parse.
    pub(crate) unchecked: BTreeSet<PathBuf>,
}

impl Findings {
    pub(crate) fn take_from(analysis: &mut Analysis) -> Self {
        Self {
            diagnostics: std::mem::take(&mut analysis.diagnostics),
            by_member: std::mem::take(&mut analysis.diagnostics_by_member),
            texts: std::mem::take(&mut analysis.texts),
        }
    }

    /// A failure of Cargo has no position, so it is put at the top of the root manifest.
    pub(crate) fn of_cargo(error: &CargoError, root: &Path) -> Self {
        let location = Location::start_of(&root.join(MANIFEST));
        let mut diagnostic = Diagnostic::error("spice.source.cargo", error.to_string(), location);
        let message = &diagnostic.message;
        if matches!(error, CargoError::NotDownloaded { .. }) || message.contains("--locked") {
            let help =
                "run `cargo fetch`; `spice lsp` downloads nothing and never writes Cargo.lock";
            diagnostic.help.push(help.to_owned());
        }
        Self {
            // It is no member's, so none keeps it on show.
            by_member: [(PathBuf::new(), vec![diagnostic.clone()])].into(),
            diagnostics: vec![diagnostic],
            texts: BTreeMap::new(),
        }
    }

    pub(crate) fn report(&self, documents: &Documents) -> Report {
        let mut translator = Translator::new(self, documents);
        let (mut diagnostics, mut unchecked) = (BTreeMap::new(), BTreeSet::new());
        for (member, found) in &self.by_member {
            let mut by_file = ByFile::new();
            for diagnostic in found {
                if diagnostic.code == SYNTAX {
                    unchecked.insert(member.clone());
                } else {
                    let of_file = by_file.entry(diagnostic.location.path.clone());
                    of_file.or_default().push(translator.diagnostic(diagnostic));
                }
            }
            diagnostics.insert(member.clone(), by_file);
        }
        Report {
            diagnostics,
            read: self.texts.keys().cloned().collect(),
            unchecked,
        }
    }

    /// The fixes of the diagnostics that touch these lines of a file.
    pub(crate) fn quick_fixes(
        &self,
        documents: &Documents,
        path: &Path,
        lines: lsp::Range,
    ) -> Vec<lsp::CodeAction> {
        let mut translator = Translator::new(self, documents);
        let mut actions = Vec::new();
        for diagnostic in (self.diagnostics.iter()).filter(|found| found.location.path == path) {
            let shown = translator.diagnostic(diagnostic);
            if shown.range.end.line < lines.start.line || lines.end.line < shown.range.start.line {
                continue;
            }
            let applies = |fix: &&Fix| {
                let mut paths = fix.edits.iter().map(|edit| &edit.location.path);
                paths.all(|path| documents.read(path).as_ref() == self.texts.get(path))
            };
            for fix in diagnostic.fixes.iter().filter(applies) {
                actions.push(lsp::CodeAction {
                    title: fix.title.clone(),
                    kind: Some(lsp::CodeActionKind::QuickFix),
                    diagnostics: Some(vec![shown.clone()]),
                    is_preferred: Some(fix.safe),
                    edit: Some(translator.edit(fix)),
                    ..lsp::CodeAction::default()
                });
            }
        }
        actions
    }
}

/// Indexes each file's lines once.
struct Translator<'a> {
    findings: &'a Findings,
    documents: &'a Documents,
    texts: BTreeMap<&'a Path, Text<'a>>,
}

impl<'a> Translator<'a> {
    fn new(findings: &'a Findings, documents: &'a Documents) -> Self {
        Self {
            findings,
            documents,
            texts: BTreeMap::new(),
        }
    }

    fn text(&mut self, path: &'a Path) -> &Text<'a> {
        let text = self.findings.texts.get(path).map_or("", |text| text);
        let index = || self.documents.index(path, text);
        self.texts.entry(path).or_insert_with(index)
    }

    fn range(&mut self, location: &'a Location) -> lsp::Range {
        self.text(&location.path).range(&bytes(location))
    }

    fn diagnostic(&mut self, diagnostic: &'a Diagnostic) -> lsp::Diagnostic {
        let mut lines = vec![diagnostic.message.clone()];
        lines.extend(diagnostic.label.clone());
        lines.extend(diagnostic.notes.iter().map(|note| format!("note: {note}")));
        lines.extend(diagnostic.help.iter().map(|help| format!("help: {help}")));
        let mut related = Vec::new();
        for other in &diagnostic.related {
            let uri = self.documents.uri(&other.location.path);
            related.push(lsp::DiagnosticRelatedInformation {
                location: lsp::Location::new(uri, self.range(&other.location)),
                message: other.message.clone(),
            });
        }
        lsp::Diagnostic {
            range: self.range(&diagnostic.location),
            severity: Some(match diagnostic.severity {
                Severity::Error => lsp::DiagnosticSeverity::Error,
                Severity::Warning => lsp::DiagnosticSeverity::Warning,
            }),
            code: Some(lsp::Code::String(diagnostic.code.to_owned())),
            source: Some("spice".to_owned()),
            message: lsp::Message::String(lines.join("\n")),
            related_information: Some(related),
            ..lsp::Diagnostic::default()
        }
    }

    /// Each file's edits name its version, so the editor refuses them once the text has moved on.
    fn edit(&mut self, fix: &'a Fix) -> lsp::WorkspaceEdit {
        let mut by_file: BTreeMap<&Path, Vec<lsp::Edit>> = BTreeMap::new();
        for edit in &fix.edits {
            let path = &edit.location.path;
            let replacement = self.text(path).edit(&bytes(&edit.location), &edit.text);
            by_file.entry(path).or_default().push(replacement.into());
        }
        let changes = by_file.into_iter().map(|(path, edits)| {
            let uri = self.documents.uri(path);
            let text_document = lsp::OptionalVersionedTextDocumentIdentifier {
                version: self.documents.version(path),
                text_document_identifier: lsp::TextDocumentIdentifier { uri },
            };
            lsp::TextDocumentEdit::new(text_document, edits).into()
        });
        lsp::WorkspaceEdit {
            document_changes: Some(changes.collect()),
            ..lsp::WorkspaceEdit::default()
        }
    }
}

fn bytes(location: &Location) -> std::ops::Range<usize> {
    location.range.start.offset..location.range.end.offset
}
