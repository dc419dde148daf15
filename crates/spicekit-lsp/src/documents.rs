//! What the editor has open. A clone is a snapshot, and shares the texts.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gen_lsp_types::{TextDocumentContentChangeEvent as Change, Uri};
use spicekit_compiler::Overlays;

use crate::text::{Encoding, Text};
use crate::uris::{self, Folder};

#[derive(Clone, Default)]
pub(crate) struct Documents {
    pub(crate) encoding: Encoding,
    pub(crate) folders: Vec<Folder>,
    pub(crate) overlays: Overlays,
    open: BTreeMap<PathBuf, Document>,
}

#[derive(Clone)]
struct Document {
    uri: Uri,
    version: i32,
}

impl Documents {
    /// Past the limits of overlays, the document counts as closed, and the error says why.
    pub(crate) fn set(
        &mut self,
        path: &Path,
        uri: Uri,
        version: i32,
        text: String,
    ) -> Result<(), String> {
        self.close(path);
        let inserted = self.overlays.insert(path.to_owned(), text);
        inserted.map_err(|error| format!("{error}, so the saved file is used"))?;
        self.open.insert(path.to_owned(), Document { uri, version });
        Ok(())
    }

    /// The text of an open document after these changes, each of which follows the one before.
    pub(crate) fn changed(&self, path: &Path, changes: Vec<Change>) -> Option<String> {
        let mut text = self.overlays.get(path)?.to_string();
        for change in changes {
            match change {
                Change::TextDocumentContentChangeWholeDocument(whole) => text = whole.text,
                Change::TextDocumentContentChangePartial(part) => {
                    let lines = Text::new(&text, self.encoding);
                    let [start, end] =
                        [part.range.start, part.range.end].map(|at| lines.offset(at));
                    text.replace_range(start.min(end)..start.max(end), &part.text);
                }
            }
        }
        Some(text)
    }

    pub(crate) fn close(&mut self, path: &Path) {
        self.overlays.remove(path);
        self.open.remove(path);
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.open.keys().map(PathBuf::as_path)
    }

    /// An open document keeps its path, whatever has become of its folder.
    pub(crate) fn path(&self, uri: &Uri) -> Option<PathBuf> {
        let open = self.open.iter().find(|(_, document)| document.uri == *uri);
        open.map(|(path, _)| path.clone())
            .or_else(|| uris::path(uri))
    }

    pub(crate) fn uri(&self, path: &Path) -> Uri {
        match self.open.get(path) {
            Some(document) => document.uri.clone(),
            None => uris::uri(path, &self.folders),
        }
    }

    pub(crate) fn version(&self, path: &Path) -> Option<i32> {
        self.open.get(path).map(|document| document.version)
    }

    /// The buffer if the file is open, and otherwise what is on disk now.
    pub(crate) fn read(&self, path: &Path) -> Option<Arc<str>> {
        let saved = || fs::read_to_string(path).ok().map(Arc::from);
        self.overlays.get(path).cloned().or_else(saved)
    }

    pub(crate) fn index<'a>(&self, path: &Path, text: &'a str) -> Text<'a> {
        match self.open.contains_key(path) {
            true => Text::new(text, self.encoding),
            false => Text::saved(text, self.encoding),
        }
    }
}
